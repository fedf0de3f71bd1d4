#include "core/history/auditing.h"

#include "absl/strings/str_cat.h"
#include "core/board/moderation/moderation_commands.h"
#include "core/keys/commands.h"
#include "core/queue/control/queue_commands.h"
#include "core/set/set.h"
#include "tests/core/keyspace_fixture.h"

namespace rung {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class AuditingTest : public KeyspaceTest {
 protected:
  template <Command C>
  void Call(C command) {
    bool audited = false;
    for (bool more = true; more;) {
      const auto result = ExecuteAudited(command, keyspace(), "ops", audited);
      more = false;
      if constexpr (requires { command.Continue(*result); })
        more = command.Continue(result.value());
    }
  }

  void MakeAndDeleteSet(int members) {
    Set& set = *keyspace().FindOrCreate<Set>("tmp").value();
    for (int i = 0; i < members; ++i) set.Insert(absl::StrCat(i));
    keyspace().Settle();
    Call(DeleteKeys{{"tmp"}});
  }

  std::vector<std::string> Lines() {
    std::vector<std::string> lines;
    ListAuditEntries list{.page_size = 1000};
    std::string token;
    do {
      list.page_token = token;
      const auto page = Do(list);
      for (const AuditEntry& entry : page.entries) {
        lines.push_back(absl::StrCat(entry.action, " ", entry.key, " ", entry.member));
      }
      token = page.next_page_token;
    } while (!token.empty());
    return lines;
  }
};

TEST_F(AuditingTest, OnlyCallsThatChangeSomethingAreListedAndTheyOutlastARestart) {
  Call(AddScore{.board = "b", .member = "mia", .score = 1});
  Call(SetHidden{"b", "mia"});
  Call(SetHidden{"b", "mia"});
  Call(SetHidden{"missing", "mia"});
  Call(PauseQueue{"q"});
  Call(DeleteKeys{{"missing", "b", "q"}});
  Restart();
  EXPECT_THAT(Lines(),
              ElementsAre("DeleteKeys q ", "DeleteKeys b ", "PauseQueue q ", "HideMember b mia"));
}

TEST_F(AuditingTest, RoutineDeletesOfSetsAreSampledAndDoNotHideALargeOne) {
  for (int i = 0; i < 500; ++i) MakeAndDeleteSet(1);
  EXPECT_EQ(Lines().size(), AuditTrail::kRoutineEntriesPerHour);
  MakeAndDeleteSet(1000);
  EXPECT_EQ(Do(ListAuditEntries{}).entries.front().deleted_size, 1000);
  Advance(std::chrono::hours(1));
  MakeAndDeleteSet(1);
  EXPECT_EQ(Lines().size(), AuditTrail::kRoutineEntriesPerHour + 2);
}

TEST_F(AuditingTest, AWritersFloodIsBoundedAndLeavesAnOperatorsEntries) {
  Call(PauseQueue{"q"});
  Call(AddScore{.board = "b", .member = "mia", .score = 1});
  for (int i = 0; i < 10'050; ++i) Call(SetHidden{"b", "mia", i % 2 == 0});
  const std::vector<std::string> lines = Lines();
  EXPECT_EQ(lines.size(), 10'001);
  EXPECT_EQ(lines.back(), "PauseQueue q ");
}

TEST_F(AuditingTest, AnErasedNameIsInNoRowButItsRequestsAreStillRemembered) {
  const std::string reply = ByteWriter().Byte(10).Bytes("a private name").str();
  const RequestId request{"", "first"};
  const RequestId other{"", "second"};
  const BatchNumber batch{"", "client", 1};
  Call(AddScore{.board = "b", .member = "a private name", .score = 1});
  Call(SetHidden{"b", "a private name"});
  keyspace().receipts().Add(request, reply, keyspace().now());
  keyspace().receipts().Add(other, "somebody else", keyspace().now());
  keyspace().clients().Add(batch, reply, keyspace().now());

  Call(EraseMember{.member = "a private name"});
  EXPECT_THAT(WholeSnapshot(keyspace()), Not(HasSubstr("private")));
  EXPECT_THAT(Lines(), ElementsAre("EraseMember  ", "HideMember b "));
  EXPECT_EQ(keyspace().receipts().Find(request).value(), kWithheldReply);
  EXPECT_EQ(keyspace().receipts().Find(other).value(), "somebody else");
  EXPECT_EQ(keyspace().clients().Find(batch).value(), kWithheldReply);
}

}  // namespace
}  // namespace rung

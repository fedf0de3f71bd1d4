#include "core/history/restore.h"

#include "absl/strings/str_cat.h"
#include "core/board/management/board_commands.h"
#include "core/board/moderation/member_commands.h"
#include "core/board/moderation/moderation_commands.h"
#include "core/board/value/board.h"
#include "core/history/key_rows.h"
#include "core/keys/commands.h"
#include "core/set/set.h"
#include "tests/core/keyspace_fixture.h"

namespace rung {
namespace {

using absl::StatusCode;
using std::chrono::hours;
using std::chrono::minutes;

class RestoreTest : public KeyspaceTest {
 protected:
  RestoreTest() : KeyspaceTest({.slice_steps = 1}) {}

  void Score(std::string_view member) { Do(AddScore{.board = "b", .member = member, .score = 1}); }

  // Takes the key's effects as they are, and deletes it a minute later.
  RestoreKey SaveAndDelete(std::string_view key = "b") {
    Advance(minutes(1));
    KeyFinder finder{std::string(key)};
    EXPECT_EQ(finder.Add(keyspace().journal().buffer()), absl::OkStatus());
    effects_.clear();
    EXPECT_EQ(KeyPicker(finder.found().value()).Pick(keyspace().journal().buffer(), effects_),
              absl::OkStatus());
    const RestoreKey restore{
        .key = key, .moment = keyspace().now().wall, .effects = effects_, .last = true};
    Advance(minutes(1));
    Do(DeleteKeys{{key}});
    return restore;
  }

  RestoreKey HalfRestoredBoard() {
    for (int i = 0; i < 100; ++i) Score(absl::StrCat("m", i));
    RestoreKey restore = SaveAndDelete();
    for (int slice = 0; slice < 3; ++slice) EXPECT_TRUE(restore.Continue(Do(restore)));
    return restore;
  }

  template <typename Sliced>
  absl::StatusOr<typename Sliced::Result> Finish(Sliced command) {
    while (true) {
      auto result = Try(command);
      if (!result.ok() || !command.Continue(*result)) return result;
    }
  }

  Ladder& Entries() { return keyspace().Find<Board>("b").value()->current().ladder; }

  std::string effects_;
};

TEST_F(RestoreTest, NobodySeesTheKeyUntilItIsWhole) {
  const RestoreKey restore = HalfRestoredBoard();
  EXPECT_EQ(Do(CountAllKeys{}), 0);
  EXPECT_EQ(Do(ListBoards{}).boards.size(), 0);
  EXPECT_EQ(keyspace().census().of(ValueType::kBoard).members, 0);
  EXPECT_EQ(Finish(restore)->restored->size, 100);
  EXPECT_EQ(keyspace().census().of(ValueType::kBoard).members, 100);
}

TEST_F(RestoreTest, AKeyThatAppearsMeanwhileIsNotOverwritten) {
  const RestoreKey restore = HalfRestoredBoard();
  Score("newcomer");
  EXPECT_THAT(Finish(restore), Fails(StatusCode::kAlreadyExists, "never overwrites"));
  EXPECT_EQ(Entries().size(), 1);
  EXPECT_TRUE(keyspace().staged().empty());
}

TEST_F(RestoreTest, ItGivesUpAndFreesAllWhenMemoryRunsOut) {
  const RestoreKey restore = HalfRestoredBoard();
  SetMemoryRoom(1000);
  EXPECT_THAT(Finish(restore), Fails(StatusCode::kResourceExhausted, "memory"));
  EXPECT_TRUE(keyspace().staged().empty());
}

TEST_F(RestoreTest, ARestartSilenceOrAFlushDropsIt) {
  const std::function<void()> interruptions[] = {[&] { Advance(minutes(2)); },
                                                 [&] { Do(DeleteAllKeys{}); }, [&] { Restart(); }};
  for (const auto& interrupt : interruptions) {
    const RestoreKey restore = HalfRestoredBoard();
    interrupt();
    EXPECT_TRUE(keyspace().staged().empty());
    EXPECT_THAT(Finish(restore), Fails(StatusCode::kAborted, "start it again"));
  }
}

TEST_F(RestoreTest, MembersErasedSinceOrMeanwhileStayErased) {
  const RestoreKey restore = HalfRestoredBoard();
  for (const char* member : {"m0", "m99"}) ASSERT_TRUE(Finish(EraseMember{.member = member}).ok());
  ASSERT_TRUE(Finish(EraseMember{.member = "m50", .prefix = "other:"}).ok());
  EXPECT_EQ(Finish(restore)->restored->erased_members, 2);
  EXPECT_EQ(Entries().size(), 98);
  EXPECT_TRUE(Entries().Get("m50"));
}

TEST_F(RestoreTest, AMemberThatCameBackAfterItsErasureIsRestored) {
  ASSERT_TRUE(Finish(EraseMember{.member = "mia"}).ok());
  Score("mia");
  EXPECT_EQ(Finish(SaveAndDelete())->restored->size, 1);
}

TEST_F(RestoreTest, ASetLosesOnlyThoseThatWereErasedFromSets) {
  for (const char* member : {"mia", "zoe"})
    keyspace().FindOrCreate<Set>("s").value()->Insert(member);
  keyspace().Settle();
  const RestoreKey restore = SaveAndDelete("s");
  ASSERT_TRUE(Finish(EraseMember{.member = "mia"}).ok());
  ASSERT_TRUE(Finish(EraseMember{.member = "zoe", .include_sets = true}).ok());
  EXPECT_EQ(Finish(restore)->restored->size, 1);
  EXPECT_TRUE(keyspace().Find<Set>("s").value()->ScoreOf("mia"));
}

TEST_F(RestoreTest, TodaysBansApplyAndHiddenMarksStay) {
  for (const char* member : {"cheat", "pardoned", "marked"}) Score(member);
  Do(SetHidden{"b", "marked"});
  ASSERT_TRUE(Finish(SetBan{.member = "pardoned"}).ok());
  const RestoreKey restore = SaveAndDelete();
  ASSERT_TRUE(Finish(SetBan{.member = "pardoned", .banned = false}).ok());
  ASSERT_TRUE(Finish(SetBan{.member = "cheat"}).ok());
  ASSERT_TRUE(Finish(restore).ok());
  EXPECT_TRUE(Entries().Get("cheat")->hidden);
  EXPECT_TRUE(Entries().Get("marked")->hidden);
  EXPECT_FALSE(Entries().Get("pardoned")->hidden);
}

TEST_F(RestoreTest, AnExpiryIsKeptUnlessItHasPassed) {
  Score("mia");
  Do(ExpireKey{"b", Duration(hours(1))});
  const RestoreKey restore = SaveAndDelete();
  ASSERT_TRUE(Finish(restore).ok());
  EXPECT_TRUE(Do(DescribeKey{"b"})->expiry);
  Advance(hours(1));
  ASSERT_TRUE(Finish(restore).ok());
  EXPECT_FALSE(Do(DescribeKey{"b"})->expiry);
}

TEST_F(RestoreTest, ABoardMayNotWriteToAQueueOutsideTheCallersPrefix) {
  BoardSettings settings;
  settings.seasons.emplace().close_queue = "payouts";
  Do(CreateBoard{"b", settings});
  RestoreKey restore = SaveAndDelete();
  restore.prefix = "b";
  EXPECT_THAT(Finish(restore), Fails(StatusCode::kPermissionDenied, "close_queue"));
  restore.prefix = "";
  EXPECT_EQ(Finish(restore)->restored->close_queue, "payouts");
}

TEST_F(RestoreTest, ABoardIsFoundUnderTheNameThatItWasGivenLast) {
  Score("mia");
  Do(RenameKey{"b", "final"});
  Score("zoe");
  Score("ana");
  EXPECT_EQ(Finish(SaveAndDelete("final"))->restored->size, 1);
}

TEST_F(RestoreTest, EffectsThatAreCutOrAreNotOneKeysAreRefused) {
  Score("mia");
  RestoreKey restore = SaveAndDelete();
  const std::string twice = effects_ + effects_;
  for (const std::string_view bad : {std::string_view(twice), std::string_view(),
                                     restore.effects.substr(0, effects_.size() - 1)}) {
    restore.effects = bad;
    EXPECT_THAT(Finish(restore), Fails(StatusCode::kInvalidArgument, "rows of one key"));
    EXPECT_TRUE(keyspace().staged().empty());
  }
}

}  // namespace
}  // namespace rung

// Results that follow the size of the data, where memory is short.
#include "tests/core/sorted_set/fixture.h"

namespace rung {
namespace {

class ResultMemoryTest : public KeyspaceTest {
 protected:
  // Both keys hold about 6 MiB.
  ResultMemoryTest() {
    for (int i = 0; i < 100; ++i) {
      const std::string member = std::to_string(i) + std::string(60'000, 'x');
      Do(SortedSetAdd{"z", {{member, 1}}});
      Do(SetAdd{"s", {member}});
    }
  }

  template <Command C>
  void ExpectToNeedRoom(const C& command) {
    const size_t logged = keyspace().journal().buffer().size();
    SetMemoryRoom(10 << 20);
    EXPECT_THAT(Try(command).status(), Fails(absl::StatusCode::kResourceExhausted, "in parts"));
    EXPECT_EQ(keyspace().journal().buffer().size(), logged);
    SetMemoryRoom(30 << 20);
    EXPECT_EQ(Try(command).status(), absl::OkStatus());
  }
};

TEST_F(ResultMemoryTest, AResultThatDoesNotFitIsRefusedAndChangesNothing) {
  ExpectToNeedRoom(SortedSetRange{"z"});
  ExpectToNeedRoom(SortedSetRange{.key = "z", .destination = "z"});
  ExpectToNeedRoom(SetMembers{"s"});
  ExpectToNeedRoom(ScanMembers<Set>{.key = "s"});
  ExpectToNeedRoom(PickMembers<SortedSet>{"z", 100, /*allow_repeats=*/true});
  ExpectToNeedRoom(Combine<Set>{Combination::kUnion, {"s"}});
  ExpectToNeedRoom(
      Combine<Set>{.combination = Combination::kUnion, .keys = {"s"}, .destination = "s"});
  ExpectToNeedRoom(SortedSetPop{{"z"}, false, 100});
  ExpectToNeedRoom(SetPop{"s", 100});
}

TEST_F(ResultMemoryTest, AFirstExpiryComesOutOfTheOverdraft) {
  const std::string_view members[] = {"mia"};
  Do(SetAdd{"a", members});
  Do(SetAdd{"b", members});
  SetMemoryRoom(0);
  EXPECT_TRUE(Do(ExpireKey{"a", std::chrono::hours(1)}));
  UseUpTheOverdraft();
  EXPECT_TRUE(Do(ExpireKey{"a", std::chrono::hours(2)}));
  EXPECT_TRUE(absl::IsResourceExhausted(Try(ExpireKey{"b", std::chrono::hours(1)}).status()));
}

TEST_F(ResultMemoryTest, PagesGoOnAtTheLimitAndNothingIsKeptForThem) {
  SetMemoryRoom(0);
  EXPECT_EQ(Do(SortedSetRange{.key = "z", .page_size = 1000, .reply_budget = kReplyBudgetBytes})
                .members.size(),
            52);
  EXPECT_EQ(Do(Combine<Set>{.combination = Combination::kUnion, .keys = {"s"}, .page_size = 10})
                .members.size(),
            10);
  EXPECT_EQ(keyspace().results().bytes(), 0);
}

TEST_F(ResultMemoryTest, ASmallKeyGetsNoLongNameAtTheLimit) {
  Do(SetAdd{"small", {"a"}});
  SetMemoryRoom(0);
  const std::string name(kMaxKeyBytes, 'n');
  EXPECT_THAT(Try(RenameKey{"small", name}), Fails(absl::StatusCode::kResourceExhausted, "limit"));
  EXPECT_TRUE(Do(RenameKey{"small", "renamed"}));
  EXPECT_TRUE(Do(RenameKey{"z", name}));
}

}  // namespace
}  // namespace rung

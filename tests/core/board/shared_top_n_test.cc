#include "core/board/scores/shared_top_n.h"

#include <chrono>
#include <random>

#include "tests/core/board/board_fixture.h"
#include "tests/core/board/random_commands.h"

namespace rung {
namespace {

class SharedTopNTest : public BoardTest {
 protected:
  // The second read of a top is the one that is kept.
  SharedTopN::Result Kept(const TopN& read) {
    Do(SharedTopN{read});
    return Do(SharedTopN{read});
  }

  const TopN three_{"b", 3};
};

TEST_F(SharedTopNTest, ReadersShareAPageUntilAScoreChangesIt) {
  Fill(10);
  const SharedTopN::Result top = Kept(three_);
  Submit("p9", 2);
  EXPECT_EQ(Do(SharedTopN{three_}), top);

  Submit("p9", 100);
  EXPECT_THAT(Names(Do(SharedTopN{three_})->page()), ElementsAre("p9", "p0", "p1"));
  EXPECT_THAT(Names(top->page()), ElementsAre("p0", "p1", "p2"));
}

TEST_F(SharedTopNTest, APageIsEncodedOnce) {
  Fill(3);
  const SharedTopN::Result top = Kept(three_);
  EXPECT_EQ(top->Encoded([](const EntryPage& page) { return page.entries[0].member; }), "p0");
  EXPECT_EQ(top->Encoded([](const EntryPage&) { return "again"; }), "p0");
}

TEST_F(SharedTopNTest, AReplyWithLittleRoomIsCutShortAllTheSame) {
  Fill(10);
  Kept(three_);
  TopN cramped = three_;
  cramped.reply_budget = 1;
  EXPECT_EQ(Kept(cramped)->page(), Do(cramped));
  EXPECT_EQ(Do(SharedTopN{three_})->page().entries.size(), 3);
}

TEST_F(SharedTopNTest, NothingIsKeptOfOneReadOrAtTheMemoryLimit) {
  Fill(10);
  Do(SharedTopN{three_});
  EXPECT_EQ(keyspace().tops().bytes(), 0);
  SetMemoryRoom(0);
  EXPECT_EQ(Kept(three_)->page(), Do(three_));
  EXPECT_EQ(keyspace().tops().bytes(), 0);
}

TEST_F(SharedTopNTest, WhatIsKeptHasALimitAndExpires) {
  Fill(1000);
  for (int n = 800; n < 1000; ++n) Kept({"b", n});
  EXPECT_THAT(keyspace().tops().bytes(),
              testing::AllOf(testing::Gt(4 << 20), testing::Le(8 << 20)));
  Advance(ResultCache::kLifetime);
  EXPECT_EQ(keyspace().tops().bytes(), 0);
}

TEST_F(SharedTopNTest, AnErasureLeavesNoCopyOfTheMember) {
  Fill(3);
  const std::weak_ptr<const SharedPage> top = Kept(three_);
  ASSERT_FALSE(top.expired());
  DoWhole(EraseMember{"p0"});
  EXPECT_TRUE(top.expired());
}

TEST_F(SharedTopNTest, AnErasureLeavesNoCopyOnAReplica) {
  Keyspace replica;
  replica.set_passive(true);
  Fill(3);
  const std::string before = keyspace().journal().buffer();
  ASSERT_EQ(replica.Replay(before), absl::OkStatus());
  Execute(SharedTopN{three_}, replica).IgnoreError();
  const std::weak_ptr<const SharedPage> top = Execute(SharedTopN{three_}, replica).value();
  ASSERT_FALSE(top.expired());

  DoWhole(EraseMember{"p0"});
  ASSERT_EQ(replica.Replay(keyspace().journal().buffer().substr(before.size())), absl::OkStatus());
  EXPECT_TRUE(top.expired());
}

// TopN is the model here, as the model test checks it. The parameter is the seed.
class SharedTopNModelTest : public BoardTest, public testing::WithParamInterface<int> {
 protected:
  SharedTopNModelTest() : BoardTest({.slice_steps = GetParam() % 2 == 0 ? 1024U : 4U}) {}

  void CheckEveryTop(Keyspace& keys) {
    for (const std::string_view board : RandomBoardCommands::kBoards) {
      for (const View view : {View::kMembers, View::kTeams, View::kRolling}) {
        Check(keys, {.board = board, .n = 3, .options = {view}});
        Check(keys, {.board = board, .n = 3, .season = "previous", .options = {view}});
      }
      Check(keys, {.board = board, .n = 3, .start_rank = 2});
      Check(keys, {.board = board, .n = 3, .options = {.with_times = true}});
      Check(keys, {.board = board, .n = 20});
    }
  }

  void Check(Keyspace& keys, const TopN& read) {
    const absl::StatusOr<SharedTopN::Result> shared = Execute(SharedTopN{read}, keys);
    const absl::StatusOr<EntryPage> fresh = Execute(read, keys);
    ASSERT_EQ(shared.status(), fresh.status());
    if (!shared.ok()) return;
    EXPECT_EQ((*shared)->page(), *fresh);
    if (shared->use_count() > 1) ++kept_pages_;
  }

  int kept_pages_ = 0;
};

TEST_P(SharedTopNModelTest, NoPageIsStaleOnALeaderOrOnItsReplica) {
  std::mt19937_64 random(GetParam());
  Keyspace replica;
  replica.set_passive(true);
  size_t replayed = 0;
  for (int step = 0; step < 600 && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    RunRandomBoardCommand(keyspace(), random);
    // The steady clock stands still, so that no page is dropped for its age.
    if (random() % 10 == 0) {
      const auto span = std::chrono::seconds(random() % 200'000);
      keyspace().set_now({keyspace().now().wall + span, keyspace().now().steady});
    }
    if (random() % 2 == 0) keyspace().RunTimer();
    CheckEveryTop(keyspace());

    replica.set_now(keyspace().now());
    CheckEveryTop(replica);
    const std::string_view journal = keyspace().journal().buffer();
    ASSERT_EQ(replica.Replay(journal.substr(replayed)), absl::OkStatus());
    replayed = journal.size();
    CheckEveryTop(replica);
  }
  EXPECT_GT(kept_pages_, 1000);
}

INSTANTIATE_TEST_SUITE_P(Seeds, SharedTopNModelTest, testing::Range(0, 4));

}  // namespace
}  // namespace rung

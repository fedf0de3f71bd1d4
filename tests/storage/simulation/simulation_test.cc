#include "tests/storage/simulation/simulation.h"

#include <iostream>

#include "core/board/value/tables.h"

namespace rung::storage {
namespace {

constexpr int kSimulationSteps = 600;

// For a longer run, each --gtest_repeat takes the next seeds.
TEST(SimulationTest, RecoversWhatWasAcknowledged) {
  static uint64_t seed = 0;
  Simulation::Coverage coverage;
  for (int run = 0; run < 20; ++run) {
    ASSERT_EQ(Simulation(++seed, coverage).Run(kSimulationSteps), absl::OkStatus())
        << "seed " << seed;
  }
  std::cout << coverage.crashes << " crashes, " << coverage.crashes_during_checkpoints
            << " of them in checkpoints; " << coverage.checkpoints << " checkpoints finished\n";
  std::cout << coverage.moments_recalled << " past moments recalled, "
            << coverage.moments_before_a_crash << " from before a crash, "
            << coverage.moments_before_a_takeover << " from before a takeover and "
            << coverage.moments_before_a_checkpoint << " from before a checkpoint\n";
  EXPECT_GT(coverage.moments_before_a_crash, 30);
  EXPECT_GT(coverage.moments_before_a_takeover, 10);
  EXPECT_GT(coverage.moments_before_a_checkpoint, 30);
  EXPECT_GT(coverage.moments_refused, 0);
  EXPECT_GT(coverage.live_restores, 10);
  EXPECT_GT(coverage.live_restores_cut_off, 0);
  EXPECT_GE(coverage.tables_restored.size(), 20);  // A run may miss the three rarest of the 23.
  EXPECT_EQ(coverage.types.size(), kValueTypeCount);
  const int board = static_cast<int>(ValueType::kBoard);
  EXPECT_EQ(coverage.tables_logged.erase({board, board_rows::kWindowSlices}), 1);
  for (const Table table : {board_rows::kSeats, board_rows::kTiers, board_rows::kWindow}) {
    EXPECT_TRUE(coverage.tables_logged.contains({board, table}));
  }
  EXPECT_THAT(coverage.tables_logged, testing::IsSubsetOf(coverage.tables_in_snapshots));
  EXPECT_GT(coverage.crashes, 100);
  EXPECT_GT(coverage.checkpoints, 30);
  EXPECT_GT(coverage.takeovers, 30);
  EXPECT_GT(coverage.checkpoints_followed, 30);
  EXPECT_GT(coverage.crashes_during_checkpoints, 30);
  EXPECT_GT(coverage.failed_writes_found_committed, 0);
}

int CountFailingSeeds(Simulation::Bug bug) {
  Simulation::Coverage coverage;
  int failures = 0;
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    failures += Simulation(seed, coverage, bug).Run(kSimulationSteps).ok() ? 0 : 1;
  }
  return failures;
}

TEST(SimulationTest, FailsWhenTheSyncIsLeftOut) {
  EXPECT_EQ(CountFailingSeeds(Simulation::Bug::kNoSync), 5);
}

TEST(SimulationTest, FailsWhenAnEffectIsLeftOut) {
  EXPECT_EQ(CountFailingSeeds(Simulation::Bug::kOneEffectLeftOut), 5);
}

}  // namespace
}  // namespace rung::storage

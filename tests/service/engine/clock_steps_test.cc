#include <optional>

#include "core/sorted_set/commands.h"
#include "service/engine/engine.h"
#include "service/engine/recovery.h"
#include "tests/service/engine/awaited.h"
#include "tests/service/engine/fake_clock.h"
#include "tests/storage/log/memory_log.h"

namespace rung::service {
namespace {

class ClockStepsTest : public testing::Test {
 protected:
  static constexpr Duration kYear = std::chrono::years(1);

  // Returns how many steps the new engine has counted.
  uint64_t Boot(Duration step) {
    clock_.StepWall(step);
    EXPECT_EQ(Recover(engine_.emplace(Keyspace::Options{}, clock_), log_, {}).status(),
              absl::OkStatus());
    return StatsOf(*engine_).clock_steps;
  }

  void Write() {
    Awaited write(*engine_, SortedSetIncrement{"counts", "mia", 1});
    EXPECT_EQ(engine_->Commit(*engine_->store()), absl::OkStatus());
  }

  FakeClock clock_;
  storage::MemoryLog log_;
  std::optional<Engine> engine_;
};

TEST_F(ClockStepsTest, EachStepIsCountedOnceAndPassingTimeIsNot) {
  Boot(kYear);
  Write();
  clock_.Advance(std::chrono::hours(1));
  EXPECT_EQ(StatsOf(*engine_).clock_steps, 0);
  clock_.StepWall(-kYear);
  Write();
  EXPECT_EQ(StatsOf(*engine_).clock_steps, 1);
  EXPECT_EQ(Boot({}), 0);
}

TEST_F(ClockStepsTest, AClockThatWasFastForAWholeBootIsCountedAtTheNext) {
  Boot({});
  Write();
  EXPECT_EQ(Boot(kYear), 0);
  Write();
  ASSERT_EQ(engine_->store()->CheckpointNow(), absl::OkStatus());
  EXPECT_EQ(Boot(-kYear), 1);
  Write();
  EXPECT_EQ(Boot({}), 0);
}

}  // namespace
}  // namespace rung::service

#include "service/engine/commit/backpressure.h"

#include <gtest/gtest.h>

#include <utility>

#include "core/keys/commands.h"
#include "core/sorted_set/commands.h"

namespace rung::service {
namespace {

template <Command C>
struct Unsubmitted final : Request {
  explicit Unsubmitted(C command) : bound(std::move(command)) { operations = {&operation, 1}; }
  void Done(absl::Status /*status*/) override {}

  Bound<C> bound;
  Operation* const operation = &bound;
};

class BackpressureTest : public testing::Test {
 protected:
  Backpressure held_;
  Unsubmitted<SortedSetIncrement> write_busy_{{"busy", "mia", 1}};
  Unsubmitted<SortedSetIncrement> write_quiet_{{"quiet", "mia", 1}};
  Unsubmitted<DescribeKey> read_busy_{{"busy"}};
  Unsubmitted<DescribeKey> read_quiet_{{"quiet"}};
  Unsubmitted<CountAllKeys> listing_{{}};
};

TEST_F(BackpressureTest, OnlyASlowDiskBeginsToHoldWrites) {
  EXPECT_FALSE(held_.MustHold(write_busy_, /*disk_behind=*/false));
  EXPECT_TRUE(held_.MustHold(write_busy_, /*disk_behind=*/true));
  EXPECT_FALSE(held_.MustHold(read_busy_, /*disk_behind=*/true));
}

TEST_F(BackpressureTest, OnlyAReadOfOtherKeysOvertakesAHeldWrite) {
  held_.Hold(write_busy_);
  EXPECT_TRUE(held_.MustHold(write_quiet_, false));
  EXPECT_TRUE(held_.MustHold(read_busy_, false));
  EXPECT_TRUE(held_.MustHold(listing_, false));
  EXPECT_FALSE(held_.MustHold(read_quiet_, false));

  held_.Hold(write_quiet_);
  EXPECT_EQ(&held_.TakeOldest(), &write_busy_);
  EXPECT_FALSE(held_.MustHold(read_busy_, false));
  EXPECT_TRUE(held_.MustHold(read_quiet_, false));
}

TEST_F(BackpressureTest, AReadWhoseReplyIsLoggedIsHeldLikeAWrite) {
  struct : Repeatable {
    Id id() const override { return BatchNumber{}; }
    std::optional<std::string_view> FirstReply() override { return ""; }
    void Repeat(std::string_view /*first_reply*/) override {}
  } numbered;
  read_quiet_.repeatable = &numbered;
  EXPECT_TRUE(held_.MustHold(read_quiet_, /*disk_behind=*/true));
}

TEST_F(BackpressureTest, NoReadOvertakesAWriteThatMayReachAnyKey) {
  held_.Hold(listing_);
  EXPECT_FALSE(held_.MustHold(read_quiet_, false));
  Unsubmitted flush(DeleteAllKeys{});
  held_.Hold(flush);
  EXPECT_TRUE(held_.MustHold(read_quiet_, false));
}

}  // namespace
}  // namespace rung::service

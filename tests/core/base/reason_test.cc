#include "core/base/reason.h"

#include <gtest/gtest.h>

namespace rung {
namespace {

TEST(ReasonTest, ErrorsWithOneCodeAreToldApartByTheirReason) {
  const absl::Status in_doubt = ErrorFor(Reason::kInDoubt, "same words");
  const absl::Status not_leader = ErrorFor(Reason::kNotLeader, "same words");
  EXPECT_EQ(in_doubt.code(), not_leader.code());
  EXPECT_EQ(ReasonOf(in_doubt), Reason::kInDoubt);
  EXPECT_EQ(ReasonOf(not_leader), Reason::kNotLeader);
  EXPECT_EQ(ReasonOf(absl::UnavailableError("same words")), std::nullopt);
}

TEST(ReasonTest, RewordingKeepsTheCodeAndTheReason) {
  EXPECT_EQ(WithMessage(ErrorFor(Reason::kWrongType, "a"), "b"), ErrorFor(Reason::kWrongType, "b"));
  EXPECT_EQ(WithMessage(absl::NotFoundError("a"), "b"), absl::NotFoundError("b"));
}

TEST(ReasonTest, ANameLeadsBackToItsReason) {
  EXPECT_EQ(ReasonName(Reason::kOutOfMemory), "OUT_OF_MEMORY");
  EXPECT_EQ(ReasonNamed("OUT_OF_MEMORY"), Reason::kOutOfMemory);
  EXPECT_EQ(ReasonNamed("FROM_A_LATER_VERSION"), std::nullopt);
}

}  // namespace
}  // namespace rung

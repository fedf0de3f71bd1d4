#include "core/base/page_token.h"

#include <gtest/gtest.h>

namespace rung {
namespace {

TEST(PageTokenTest, ATokenGivesBackItsPosition) {
  const std::string token = Listing("TopN", "arena", 3).TokenFor("mia");
  EXPECT_EQ(Listing("TopN", "arena", 3).PositionOf(token).value(), "mia");
  EXPECT_EQ(Listing("TopN", "arena", 3).PositionOf("").value(), "");
}

TEST(PageTokenTest, NoOtherListingTakesIt) {
  const std::string token = Listing("Union", "a", "bc").TokenFor("mia");
  for (const Listing& other : {Listing("Union", "ab", "c"), Listing("Union", "a", "bc", ""),
                               Listing("Union", "bc", "a"), Listing("Intersect", "a", "bc")}) {
    EXPECT_EQ(other.PositionOf(token).status(), ForeignPageToken());
  }
}

TEST(PageTokenTest, ATokenThatWasCutShortIsRefused) {
  const Listing listing("TopN", "arena");
  const std::string token = listing.TokenFor("mia");
  for (size_t size = 1; size < token.size(); ++size) {
    EXPECT_EQ(listing.PositionOf(token.substr(0, size)).status(), ForeignPageToken());
  }
}

}  // namespace
}  // namespace rung

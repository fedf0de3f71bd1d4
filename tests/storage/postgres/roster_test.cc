#include "storage/postgres/roster.h"

#include "tests/storage/postgres/fixture.h"

namespace rung::storage {
namespace {

using testing::ElementsAre;

class RosterTest : public PostgresTest {
 protected:
  RosterTest() { tenant_.Open(); }

  Roster roster_{postgres::ConnectionString::Parse(tenant_.connection()).value()};
  NodeReport first_{.address = "a:7400", .loaded = true, .position = 7, .lag = Duration(1500)};
  NodeReport second_{.address = "b:7400"};
};

TEST_F(RosterTest, ListsTheLatestReportsByAddress) {
  EXPECT_THAT(roster_.CheckIn(second_).value(), ElementsAre(second_));
  EXPECT_THAT(roster_.CheckIn(first_).value(), ElementsAre(first_, second_));
  second_.position = 9;
  EXPECT_THAT(roster_.CheckIn(second_).value(), ElementsAre(first_, second_));
}

TEST_F(RosterTest, ForgetsANodeThatIsSilentOrHasLeft) {
  ASSERT_THAT(roster_.CheckIn(second_), Succeeds());
  Query("UPDATE rung_nodes SET seen = seen - interval '6 s'");
  EXPECT_THAT(roster_.CheckIn(first_).value(), ElementsAre(first_));
  EXPECT_EQ(Query("SELECT count(*) FROM rung_nodes"), "1");
  ASSERT_THAT(roster_.Leave(first_.address), Succeeds());
  EXPECT_THAT(roster_.CheckIn(second_).value(), ElementsAre(second_));
}

TEST_F(RosterTest, NeverWaitsForAStandby) {
  const AbsentStandby absent;
  EXPECT_THAT(roster_.CheckIn(first_), Succeeds());
  EXPECT_THAT(roster_.Leave(first_.address), Succeeds());
}

}  // namespace
}  // namespace rung::storage

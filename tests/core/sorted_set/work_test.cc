// A batch is cut short by the work that its commands count, which a small reply does not show.
#include "tests/core/sorted_set/fixture.h"

namespace rung {
namespace {

class CountedWorkTest : public KeyspaceTest {
 protected:
  template <Command C>
  uint64_t WorkOf(const C& command) {
    const uint64_t before = keyspace().work();
    Do(command);
    return keyspace().work() - before;
  }
};

TEST_F(CountedWorkTest, ACommandCountsWhatItLooksAtOrCopies) {
  for (int i = 0; i < 200; ++i) {
    const std::string name = std::to_string(i);
    Do(SortedSetIncrement{"scores", name, 1.0 * i});
    Do(SortedSetIncrement{"ties", name, 1});
    Do(SortedSetIncrement{name, "mia", 1});
  }
  EXPECT_GE(WorkOf(ScanKeys{.pattern = "none"}), 200);
  EXPECT_GE(WorkOf(ScanMembers<SortedSet>{.key = "scores", .pattern = "none"}), 200);
  EXPECT_GE(WorkOf(SortedSetRange{.key = "scores", .destination = "copy"}), 200);
  EXPECT_GE(WorkOf(SortedSetCount{"scores", ByMember{}}), 200);
  EXPECT_EQ(WorkOf(SortedSetCount{"ties", ByMember{}}), 0);
}

}  // namespace
}  // namespace rung

// Execute checks every command that any test runs. These show that it catches a false declaration.
#include <chrono>
#include <functional>
#include <string_view>

#include "core/set/set.h"
#include "tests/core/keyspace_fixture.h"

namespace rung {
namespace {

// Declares the key "a", whatever it does.
struct DeclaresKeyA {
  using Result = bool;

  CommandInfo info() const { return {"DeclaresKeyA", role, growth}; }
  void ForEachKey(KeyVisitor visit) const { visit("key", "a"); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const {
    act(keyspace);
    return true;
  }

  Role role;
  Growth growth;
  std::function<void(Keyspace&)> act;
};

class FootprintDeathTest : public KeyspaceTest {
 protected:
  FootprintDeathTest() {
    keyspace().Create<Set>("a").Insert("x");
    keyspace().Settle();
  }

  Set& a() { return *keyspace().Find<Set>("a").value(); }
  void Act(Role role, Growth growth, const std::function<void(Keyspace&)>& act) {
    Do(DeclaresKeyA{role, growth, act});
  }
};

TEST_F(FootprintDeathTest, AReadMayChangeNothing) {
  EXPECT_DEBUG_DEATH(Act(Role::kRead, Growth::kNone, [&](Keyspace&) { a().Erase("x"); }),
                     "a read changed a key");
}

TEST_F(FootprintDeathTest, AReadMayComeUponWhatTimeHasMadeDue) {
  keyspace().SetExpiry(a(), kTestStart.wall - std::chrono::seconds(1));
  keyspace().Settle();
  Act(Role::kRead, Growth::kNone, [](Keyspace& keys) { keys.FindAny("a"); });
  EXPECT_EQ(keyspace().size(), 0);
}

TEST_F(FootprintDeathTest, GrowthMustBeDeclared) {
  EXPECT_DEBUG_DEATH(Act(Role::kWrite, Growth::kNone, [&](Keyspace&) { a().Insert("y"); }),
                     "undeclared growth");
}

TEST_F(FootprintDeathTest, EveryChangedKeyMustBeInTheScope) {
  const auto write = [&](const std::function<void(Keyspace&)>& act) {
    Act(Role::kWrite, Growth::kGrows, act);
  };
  EXPECT_DEBUG_DEATH(write([](Keyspace& keys) { keys.Create<Set>("b").Insert("x"); }),
                     "outside its scope");
  EXPECT_DEBUG_DEATH(write([&](Keyspace& keys) { keys.Rename(a(), "b"); }), "outside its scope");
  EXPECT_DEBUG_DEATH(write([](Keyspace& keys) { keys.DropAll(); }), "outside its scope");
}

}  // namespace
}  // namespace rung

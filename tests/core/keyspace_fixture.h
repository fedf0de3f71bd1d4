#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <map>
#include <string>
#include <tuple>

#include "core/keyspace/command.h"
#include "core/keyspace/keyspace.h"
#include "core/keyspace/snapshot.h"

namespace rung {

// 2025-01-01T00:00:00Z, on a machine that has been up for an hour.
inline constexpr Now kTestStart{WallTime(std::chrono::seconds(1'735'689'600)),
                                SteadyTime(std::chrono::hours(1))};

inline std::string WholeSnapshot(const Keyspace& keyspace) {
  std::string effects;
  for (Snapshot snapshot(keyspace); !snapshot.finished();) snapshot.Next(1 << 20, effects);
  return effects;
}

// All that a keyspace holds, in a form to compare.
using Rows = std::map<std::tuple<ValueId, int, std::string>, std::string>;
inline Rows RowsOf(const Keyspace& keyspace) {
  const std::string effects = WholeSnapshot(keyspace);
  Rows rows;
  for (ByteReader in(effects); !in.empty();) {
    const Effect effect = ReadEffect(in).value();
    rows[{effect.id, effect.row->table, std::string(effect.row->key)}] = *effect.row->value;
  }
  return rows;
}

inline const absl::Status& StatusOf(const absl::Status& status) { return status; }
template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// EXPECT_THAT(Try(command), Fails(absl::StatusCode::kNotFound, "part of the message"));
MATCHER_P2(Fails, code, text, "") {
  const absl::Status& status = StatusOf(arg);
  *result_listener << "whose status is " << status;
  return status.code() == code && std::string(status.message()).find(text) != std::string::npos;
}

class FakeMemoryLimit : public MemoryLimit {
 public:
  bool Reached() override { return room == 0; }
  absl::Status CheckRoomFor(size_t bytes) override {
    return bytes <= room ? absl::OkStatus()
                         : absl::ResourceExhaustedError("memory is at its limit");
  }
  absl::Status CheckOverdraft() override { return CheckRoomFor(overdrawn ? 1 : 0); }

  size_t room = SIZE_MAX;
  bool overdrawn = false;
};

// A keyspace with a clock that only the test moves. After each test it checks that the effects
// logged along the way rebuild the keyspace.
class KeyspaceTest : public testing::Test {
 protected:
  explicit KeyspaceTest(const Keyspace::Options& options = {}) : options_(options) {
    keyspace_->set_now(kTestStart);
    keyspace_->set_memory_limit(&memory_limit_);
    keyspace_->journal().set_enabled(true);
  }

  void TearDown() override {
    Keyspace replica(options_);
    replica.set_now(keyspace().now());
    ASSERT_EQ(replica.Replay(keyspace().journal().buffer()), absl::OkStatus());
    EXPECT_TRUE(RowsOf(replica) == RowsOf(keyspace())) << "the effects do not rebuild the keyspace";
  }

  Keyspace& keyspace() { return *keyspace_; }

  template <Command C>
  absl::StatusOr<typename C::Result> Try(const C& command) {
    return Execute(command, keyspace());
  }
  // For a command that must succeed.
  template <Command C>
  typename C::Result Do(const C& command) {
    return Try(command).value();
  }

  // Zero puts the keyspace at its limit.
  void SetMemoryRoom(size_t bytes) { memory_limit_.room = bytes; }
  void UseUpTheOverdraft() {
    memory_limit_.room = 0;
    memory_limit_.overdrawn = true;
  }

  // Moves the clocks, and runs the timers that fall due.
  void Advance(Duration span) {
    SetNow({keyspace().now().wall + span, keyspace().now().steady + span});
  }
  void SetNow(const Now& now) {
    keyspace().set_now(now);
    while (keyspace().RunTimer()) {
    }
  }

  // Carries on in a keyspace loaded from a checkpoint of this one.
  void Restart(Duration downtime = {}) {
    Keyspace::Options reseeded = options_;
    reseeded.seed = ++restarts_;
    auto next = std::make_unique<Keyspace>(reseeded);
    next->set_now({keyspace().now().wall + downtime, kTestStart.steady});
    next->journal().buffer() = WholeSnapshot(keyspace());
    ASSERT_EQ(next->Replay(next->journal().buffer()), absl::OkStatus());
    next->journal().set_enabled(true);
    next->set_memory_limit(&memory_limit_);
    next->Resume();
    keyspace_ = std::move(next);
  }

 private:
  Keyspace::Options options_;
  FakeMemoryLimit memory_limit_;
  std::unique_ptr<Keyspace> keyspace_ = std::make_unique<Keyspace>(options_);
  uint64_t restarts_ = 0;
};

}  // namespace rung

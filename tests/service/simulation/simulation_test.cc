// A game is played on a simulated server, while faults come in an order that a seed decides. No
// fault may lose or repeat a write, take memory past the overdraft or hold the engine for long, and
// the server must catch up soon after each one ends.

#include <algorithm>
#include <array>
#include <functional>
#include <random>

#include "tests/service/simulation/game.h"
#include "tests/service/simulation/server.h"

namespace rung::service::simulation {
namespace {

using Fault = storage::MemoryLog::Fault;

constexpr Duration kSync = 50ms;

class EngineSimulation : public testing::Test {
 protected:
  void Begin(uint64_t seed) {
    random_.seed(seed);
    game_.reset();
    server_.emplace(seed);
    game_.emplace(*server_, random_);
    ASSERT_EQ(server_->Restart(), absl::OkStatus());
    game_->Open();
    ASSERT_EQ(server_->Commit(), absl::OkStatus());
    server_->log().InjectFaults([this] {
      Wait(kSync);
      return next_sync_ ? std::exchange(next_sync_, nullptr)() : Fault::kNone;
    });
    Serve(1s);
  }

  Duration Between(Duration least, Duration most) {
    return least + Duration(random_() % (most - least).count());
  }

  // The clients and the scheduler go on, while the log thread does not.
  void Wait(Duration span) {
    for (const SteadyTime end = server_->now().steady + span; server_->now().steady < end;) {
      game_->Play();
      server_->Pass(next_sync_ == nullptr && !stalled_ ? 2ms : 50ms);
      most_memory_ = std::max(most_memory_, server_->memory_used());
    }
  }
  void Serve(Duration span) {
    for (const SteadyTime end = server_->now().steady + span; server_->now().steady < end;) {
      if (!server_->Commit().ok()) {
        server_->log().LosePower();
        ASSERT_EQ(server_->Restart(), absl::OkStatus());
      }
      Wait(1ms);
    }
  }
  void Stall(Duration span) {
    stalled_ = true;
    Wait(span);
    stalled_ = false;
  }

  void SlowSync() {
    const int64_t delayed_before = game_->delayed_reads();
    next_sync_ = [this] {
      Stall(Between(800ms, 1500ms));
      return Fault::kNone;
    };
    Serve(2s);
    EXPECT_EQ(game_->delayed_reads(), delayed_before) << "a read of a quiet key waited";
  }

  void DatabasePause() {
    next_sync_ = [this] {
      Stall(2s);
      server_->LoseTheDatabase();
      Stall(Between(100ms, 1s));
      return Fault::kNone;
    };
    Serve(3s + Game::kLease);
  }

  // The write is lost, or made and not confirmed, or torn off by the power cut that follows.
  void Crash() {
    Serve(Between(1ms, 300ms));
    next_sync_ = [this] { return random_() % 2 == 0 ? Fault::kRejected : Fault::kUnconfirmed; };
    Serve(Game::kLease);
  }

  void FullMemory() {
    game_->ScheduleRewards(400, 1500ms);
    Serve(1400ms);
    const int64_t paid_before = game_->rewards_paid();
    server_->SetMemoryFull(true);
    Serve(3s);
    EXPECT_GT(game_->rewards_paid() - paid_before, 200) << "workers could not drain the server";
    server_->SetMemoryFull(false);
  }

  void FullDisk() {
    const int64_t paid_before = game_->rewards_paid();
    game_->ScheduleRewards(50, 1s);
    Serve(500ms);
    server_->log().SetDiskBytes(server_->log().stored_bytes() + 300'000);
    Serve(2s);
    EXPECT_GE(game_->rewards_paid() - paid_before, 50) << "workers could not drain the server";
    server_->log().SetDiskBytes(1 << 30);
  }

  void ClockStep() {
    const Duration step = std::chrono::years(random_() % 2 == 0 ? 1 : -1);
    server_->StepWallClock(step);
    Serve(Between(100ms, 1s));
    server_->StepWallClock(-step);
  }

  void MassExpiry() {
    game_->ExpireKeysTogether(5s);
    Serve(4s);
    for (int i = 0; i < 10; ++i) {
      Serve(150ms);
      EXPECT_LT(game_->backlog(), 600ms) << "housekeeping held up a task";
    }
  }

  void Survive(uint64_t seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    ASSERT_NO_FATAL_FAILURE(Begin(seed));
    using Self = EngineSimulation;
    std::array<std::pair<const char*, void (Self::*)()>, 7> faults{{
        {"a slow sync", &Self::SlowSync},
        {"a pause of the database", &Self::DatabasePause},
        {"a crash", &Self::Crash},
        {"full memory", &Self::FullMemory},
        {"a full disk", &Self::FullDisk},
        {"a step of the clock", &Self::ClockStep},
        {"a mass expiry", &Self::MassExpiry},
    }};
    std::shuffle(faults.begin(), faults.end(), random_);
    for (const auto& [name, fault] : faults) {
      SCOPED_TRACE(name);
      (this->*fault)();
      Serve(3s);
      ASSERT_LT(game_->backlog(), 500ms) << "the server did not catch up";
      ASSERT_LT(server_->longest_call(), 50ms) << "one call held up all the others";
      ASSERT_LE(most_memory_, Server::kMemoryLimit / 8 * 9 + 100 * Server::kMemberBytes);
    }
    game_->set_busy(false);
    Serve(1s);
    EXPECT_EQ(game_->Audit(), absl::OkStatus());
  }

  std::mt19937_64 random_;
  std::optional<Game> game_;
  std::optional<Server> server_;
  std::function<Fault()> next_sync_;
  bool stalled_ = false;
  size_t most_memory_ = 0;
};

// For a longer run, each --gtest_repeat takes the next seeds.
TEST_F(EngineSimulation, StaysUpAndLosesNothing) {
  static uint64_t seed = 0;
  for (int run = 0; run < 3 && !HasFailure(); ++run) Survive(++seed);
}

}  // namespace
}  // namespace rung::service::simulation

#include "tests/service/simulation/game.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/board/scores/read_commands.h"
#include "core/board/scores/score_commands.h"
#include "core/completion/complete_task.h"
#include "core/keys/commands.h"
#include "core/queue/control/queue_commands.h"
#include "core/queue/tasks/lease_commands.h"
#include "core/queue/tasks/task_commands.h"

namespace rung::service::simulation {
namespace {

constexpr int kManyKeys = 400;
constexpr Duration kRequestInterval = 5ms;
constexpr std::string_view kRewards = "rewards";

constexpr auto kIgnore = [](const absl::Status& /*status*/, const void* /*result*/) {};

AddScore OnePoint(std::string_view board, std::string_view member) {
  return {board, member, 1, ScoreMode::kIncrement};
}

}  // namespace

void Game::Open() {
  server_.Inspect([](Keyspace& keyspace) {
    for (int i = 0; i < kManyKeys; ++i) {
      Execute(OnePoint(absl::StrCat("idle:", i), "mia"), keyspace).value();
    }
    const QueueSettingsChange settings{
        .lease = kLease, .max_attempts = 4, .min_backoff = 10ms, .max_backoff = 10ms};
    Execute(UpdateQueue{kRewards, settings}, keyspace).value();
  });
  next_request_ = server_.now().steady;
  credit_ = std::make_shared<Credit>(20, SIZE_MAX,
                                     [this] { retries_.emplace_back([this] { Stream(); }); });
  Stream();
  Poll();
}

void Game::Play() {
  for (const std::function<void()>& again : std::exchange(retries_, {})) again();
  for (; next_request_ <= server_.now().steady; next_request_ += kRequestInterval) {
    if (!busy_) continue;
    AddPoint(Begin("point"));
    if (!std::exchange(batch_in_flight_, true)) SendBatch(++last_sequence_, Begin("batch"));
    if (random_() % 20 == 0) ScheduleRewards(1);
    if (random_() % 10 == 0) ReadQuietBoard();
  }
}

const std::string& Game::Begin(std::string_view kind) {
  const std::string& id = texts_.emplace_back(absl::StrCat(std::string(kind), texts_.size()));
  under_way_[id] = server_.now().steady;
  return id;
}

bool Game::Retry(const absl::Status& status, std::function<void()> again) {
  if (!absl::IsUnavailable(status)) return false;
  retries_.push_back(std::move(again));
  return true;
}

void Game::AddPoint(const std::string& id) {
  const auto reply = [this, &id](const absl::Status& status, const void* /*result*/) {
    if (Retry(status, [this, &id] { AddPoint(id); })) return;
    points_ += status.ok() ? 1 : 0;
    under_way_.erase(id);
  };
  server_.Send(OnePoint("points", "mia"), reply, {}, id);
}

void Game::SendBatch(uint64_t sequence, const std::string& name) {
  const auto send = [this](uint64_t number, const Server::Reply<AddScore>& reply) {
    server_.Send(OnePoint("points", "mia"), reply, {}, {},
                 BatchNumber{"", "client", number, number});
  };
  if (sequence > BatchNumber::kFirst) send(sequence - 1, kIgnore);
  send(sequence, [this, sequence, &name](const absl::Status& status, const void* /*result*/) {
    if (Retry(status, [this, sequence, &name] { SendBatch(sequence, name); })) return;
    if (!status.ok() && !absl::IsResourceExhausted(status)) return;  // It stays in the backlog.
    points_ += status.ok() ? 1 : 0;
    under_way_.erase(name);
    batch_in_flight_ = false;
  });
}

void Game::ScheduleRewards(int count, Duration delay) {
  for (int i = 0; i < count; ++i) Schedule(Begin("reward"), delay);
}

void Game::Schedule(const std::string& id, Duration delay) {
  const auto reply = [this, &id, delay](const absl::Status& status, const void* /*result*/) {
    if (Retry(status, [this, &id, delay] { Schedule(id, delay); })) return;
    status.ok() ? ++rewards_ : under_way_.erase(id);
  };
  server_.Send(ScheduleTask{.queue = kRewards, .id = id, .delay = delay}, reply, {}, id);
}

void Game::ReadQuietBoard() {
  delayed_reads_ += server_.Send(DescribeKey{"idle:0"}, kIgnore) ? 0 : 1;
}

void Game::ExpireKeysTogether(Duration after) {
  server_.Inspect([&](Keyspace& keyspace) {
    for (int i = 0; i < 10 * kManyKeys; ++i) {
      const std::string key = absl::StrCat("brief:", i);
      Execute(OnePoint(key, "mia"), keyspace).value();
      Execute(ExpireKey{key, keyspace.now().wall + after}, keyspace).value();
    }
  });
}

void Game::Stream() {
  PopDueOnCredit pop;
  pop.queues = {kRewards};
  pop.credit = credit_;
  const auto reply = [this](const absl::Status& status, const PopDueOnCredit::Result* result) {
    if (Retry(status, [this] { Stream(); })) return;
    for (const Delivery& delivery : result->deliveries) Pay(delivery);
    if (result->credit != Credit::State::kSpent) retries_.emplace_back([this] { Stream(); });
  };
  server_.Send(pop, reply, Request::kForever);
}

void Game::Poll() {
  const auto reply = [this](const absl::Status& status, const PopDue::Result* deliveries) {
    if (Retry(status, [this] { Poll(); })) return;
    for (const Delivery& delivery : *deliveries) Pay(delivery);
    Poll();
  };
  server_.Send(PopDue{{kRewards}, 20}, reply, 700ms);
}

// A reward adds more than its task frees.
void Game::Pay(const Delivery& delivery) {
  const LeaseToken token = LeaseToken::Parse("token", texts_.emplace_back(delivery.token)).value();
  const CompleteTask pay{
      token,
      {{OnePoint("paid", token.id), OnePoint("coins", token.id), OnePoint("gems", token.id)}}};
  const auto reply = [this, delivery, token](const absl::Status& status, const void* /*result*/) {
    if (Retry(status, [this, delivery] { Pay(delivery); })) return;
    if (!status.ok()) server_.Send(NackTasks{{{token}}, "could not pay"}, kIgnore);
    if (status.ok()) rewards_paid_ += static_cast<int64_t>(under_way_.erase(std::string(token.id)));
  };
  server_.Send(pay, reply, {}, delivery.token);
}

Duration Game::backlog() const {
  SteadyTime oldest = server_.now().steady;
  for (const auto& [id, start] : under_way_) oldest = std::min(oldest, start);
  return server_.now().steady - oldest;
}

absl::Status Game::Audit() {
  double points = 0;
  double most_payments = 0;
  int64_t players_paid = 0;
  int64_t dead_letters = 0;
  server_.Inspect([&](Keyspace& keyspace) {
    points = Execute(TopN{"points"}, keyspace)->entries.front().score;
    const auto paid = Execute(TopN{"paid"}, keyspace).value();
    most_payments = paid.entries.front().score;
    players_paid = paid.total;
    dead_letters = keyspace.census().tasks.dead;
  });
  if (points == static_cast<double>(points_) && players_paid == rewards_ && most_payments == 1 &&
      dead_letters == 0) {
    return absl::OkStatus();
  }
  return absl::InternalError(absl::StrCat(points, " of ", points_, " points; ", players_paid,
                                          " of ", rewards_, " rewards, paid up to ", most_payments,
                                          " times; ", dead_letters, " dead letters"));
}

}  // namespace rung::service::simulation

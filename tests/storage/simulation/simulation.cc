#include "tests/storage/simulation/simulation.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/keyspace/header_rows.h"
#include "tests/core/board/random_commands.h"
#include "tests/core/queue/random_commands.h"
#include "tests/core/sorted_set/random_commands.h"

namespace rung::storage {
namespace {

// A new type of value adds its generator here. The test fails until it does.
constexpr void (*kGenerators[])(Keyspace&, std::mt19937_64&) = {
    RunRandomSetCommand, RunRandomBoardCommand, RunRandomQueueCommand};

// Small enough that checkpoints span many commits, and each commit many records.
const Store::Options kTinyStore{
    .checkpoints = {.min_bytes = 500, .min_slice_bytes = 50, .max_slice_bytes = 400},
    .max_record_bytes = 200};

}  // namespace

Simulation::Simulation(uint64_t seed, Coverage& coverage, Bug bug)
    : random_(seed), coverage_(coverage), bug_(bug), options_(kTinyStore) {
  if (!OneIn(5)) options_.history = {.length = std::chrono::days(2), .max_bytes = 40'000};
  log_.InjectFaults([this] { return store_ ? DuringLogWrite() : MemoryLog::Fault::kNone; });
  commits_[0] = {RowsOf(Keyspace()), {}, DerivedBoardState(*std::make_unique<Keyspace>())};
  RestartFollower();
}

absl::Status Simulation::Run(int steps) {
  RUNG_RETURN_IF_ERROR(Start());
  for (int step = 0; step < steps; ++step) RUNG_RETURN_IF_ERROR(TakeStep());
  return Crash();
}

absl::Status Simulation::TakeStep() {
  if (OneIn(100)) return Crash();
  if (OneIn(4)) return Commit();
  if (OneIn(5)) PassTime();
  if (bug_ == Bug::kNone && OneIn(3)) RUNG_RETURN_IF_ERROR(Follow());
  if (bug_ == Bug::kNone && OneIn(25)) RUNG_RETURN_IF_ERROR(CheckPastMoment());
  if (restore_) RUNG_RETURN_IF_ERROR(AdvanceLiveRestore());
  return RunRequest();
}

absl::Status Simulation::RunRequest() {
  do {
    RUNG_RETURN_IF_ERROR(RunCommand());
  } while (OneIn(3));
  EndRequest();
  return absl::OkStatus();
}

absl::Status Simulation::RunCommand() {
  if (OneIn(4)) return model_.RunRandomCommand(*keyspace_, random_);
  kGenerators[random_() % std::size(kGenerators)](*keyspace_, random_);
  return absl::OkStatus();
}

// Timers may lag, so that commands also meet work that is due.
void Simulation::PassTime() {
  const Duration span(random_() % 5'000'000);
  if (span > std::chrono::milliseconds(1) && OneIn(3))
    RememberMoment(now_.wall + span - Duration(1));
  now_ = {now_.wall + (OneIn(10) ? span * 10'000 : span), now_.steady + span};
  keyspace_->set_now(now_);
  while (!OneIn(4) && keyspace_->RunTimer()) EndRequest();
}

void Simulation::EndRequest() {
  std::string effects = std::exchange(keyspace_->journal().buffer(), {});
  keyspace_->TakeGarbage();
  NoteTables(effects, coverage_.tables_logged);
  if (bug_ == Bug::kOneEffectLeftOut && OneIn(20)) LeaveOutOneEffect(effects);
  if (!effects.empty()) store_->Add(effects);
  store_->AfterCommit([this, request = ++requests_](const absl::Status& committed) {
    if (committed.ok()) acknowledged_ = request;
  });
}

void Simulation::LeaveOutOneEffect(std::string& effects) {
  ByteReader in(effects);
  if (ReadEffect(in)) effects = std::string(in.Rest());
}

void Simulation::NoteTables(std::string_view effects, std::set<TypeAndTable>& tables) {
  for (ByteReader in(effects); !in.empty();) {
    const auto [id, row] = ReadEffect(in).value();
    if (!row || !row->value || row->table == kNameTable)
      continue;  // A new name joins the creation.
    if (row->table == kCreationTable) types_[id] = static_cast<uint8_t>(row->value->front());
    tables.emplace(types_.at(id), row->table);
  }
}

Simulation::Moment Simulation::Present() {
  return {RowsOf(*keyspace_), model_, DerivedBoardState(*keyspace_)};
}

absl::Status Simulation::Commit() {
  NoteTables(WholeSnapshot(*keyspace_), coverage_.tables_in_snapshots);
  commits_[requests_] = Present();
  const bool committed = store_->Step(mutex_).ok();
  RUNG_RETURN_IF_ERROR(request_during_write_);
  if (!committed) return Crash();
  commits_.erase(commits_.begin(), std::prev(commits_.upper_bound(acknowledged_)));
  return absl::OkStatus();
}

MemoryLog::Fault Simulation::DuringLogWrite() {
  if (OneIn(5)) {
    request_during_write_.Update(RunRequest());
    commits_[requests_] = Present();  // The write may be a trim before a commit.
  }
  if (OneIn(60)) return OneIn(2) ? MemoryLog::Fault::kRejected : MemoryLog::Fault::kUnconfirmed;
  return bug_ == Bug::kNoSync ? MemoryLog::Fault::kUnsynced : MemoryLog::Fault::kNone;
}

std::unique_ptr<Keyspace> Simulation::NewKeyspace() {
  auto keyspace = std::make_unique<Keyspace>(Keyspace::Options{
      .ziplist = {.max_entries = OneIn(2) ? 4U : 128U}, .seed = random_(), .slice_steps = 6});
  keyspace->set_now(now_);
  return keyspace;
}

void Simulation::RestartFollower() {
  if (replica_ == nullptr) replica_ = NewKeyspace();
  replica_->set_passive(true);
  replica_->Clear();
  follower_.emplace(log_, [this] { return now_.steady; });
}

absl::Status Simulation::Follow() {
  replica_->set_now(now_);
  const Recovered before = follower_->recovered();
  absl::Status status =
      follower_->Poll([this](std::string_view effects) { return Load(effects, *replica_); });
  if (IsTrimmed(status)) {
    RestartFollower();
    return absl::OkStatus();
  }
  if (!before.empty && follower_->recovered().checkpoint != before.checkpoint) {
    ++coverage_.checkpoints_followed;
  }
  // Reads meet keys whose time has come, and must leave them to the leader.
  replica_->ScanNames(0, [this](std::string_view name) {
    replica_->FindAny(name);
    return true;
  });
  replica_->Settle();
  return status;
}

// Followers do not play the head, so they need the checkpoint before one that ends there. A
// cluster's leader keeps it, but this store trims at once, as a lone server does.
bool Simulation::CanBeFollowed() {
  Follower newcomer(log_, [this] { return now_.steady; });
  return !IsTrimmed(newcomer.Poll([](std::string_view /*effects*/) { return absl::OkStatus(); }));
}

absl::Status Simulation::TakeOver() {
  do {
    RUNG_RETURN_IF_ERROR(Follow());
  } while (!follower_->caught_up());
  const auto takeover = follower_->TakeOver(
      "follower", [this](std::string_view effects) { return Load(effects, *replica_); });
  if (IsTrimmed(takeover.status())) {
    RestartFollower();
    return TakeOver();
  }
  RUNG_RETURN_IF_ERROR(takeover.status());
  keyspace_ = std::move(replica_);
  keyspace_->set_passive(false);
  store_ =
      std::make_unique<Store>(log_, *keyspace_, options_, follower_->recovered(), takeover->epoch);
  RestartFollower();
  ++coverage_.takeovers;
  return absl::OkStatus();
}

absl::Status Simulation::Crash() {
  const Store::Stats stats = store_->stats();
  ++coverage_.crashes;
  coverage_.crashes_during_checkpoints += stats.checkpointing ? 1 : 0;
  coverage_.checkpoints += stats.checkpoints;
  log_.LosePower();
  now_ = {now_.wall + Duration(random_() % 60'000'000), kTestStart.steady};
  return Start();
}

absl::Status Simulation::Start() {
  store_.reset();
  if (bug_ == Bug::kNone && OneIn(2) && CanBeFollowed()) {
    RUNG_RETURN_IF_ERROR(TakeOver());
  } else {
    keyspace_ = NewKeyspace();
    RUNG_ASSIGN_OR_RETURN(store_, Store::Open(log_, *keyspace_, options_));
  }
  RUNG_RETURN_IF_ERROR(CheckRecovered());
  keyspace_->journal().set_enabled(true);
  keyspace_->Resume();
  RUNG_RETURN_IF_ERROR(model_.Check(*keyspace_));
  EndRequest();
  return absl::OkStatus();
}

// A request is acknowledged after the last commit only if it changed nothing. A commit that failed
// may have been written all the same, but then whole.
absl::Status Simulation::CheckRecovered() {
  const Rows rows = RowsOf(*keyspace_);
  auto match = std::prev(commits_.upper_bound(acknowledged_));
  if (match->second.rows != rows) {
    match = std::find_if(match, commits_.end(),
                         [&](auto& commit) { return commit.second.rows == rows; });
    if (match == commits_.end()) {
      return absl::InternalError(absl::StrCat("recovery does not give the state after request ",
                                              acknowledged_, ", the last one acknowledged"));
    }
    ++coverage_.failed_writes_found_committed;
  }
  const std::string derived = DerivedBoardState(*keyspace_);
  if (derived != match->second.derived) {
    return absl::InternalError("the same rows give other teams, windows or cohorts");
  }
  for (const auto& [row, value] : rows) {
    if (std::get<1>(row) == kCreationTable) coverage_.types.insert(ValueType(value.front()));
  }
  std::erase_if(past_, [&](const PastMoment& moment) { return moment.request > match->first; });
  model_ = match->second.model;
  acknowledged_ = requests_;
  commits_ = {{requests_, {rows, model_, derived}}};
  return absl::OkStatus();
}

}  // namespace rung::storage

// The simulation's checks of the history.
#include <algorithm>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "core/board/value/board.h"
#include "core/history/auditing.h"
#include "core/queue/control/queue_commands.h"
#include "core/queue/tasks/queue.h"
#include "storage/backup/backup_file.h"
#include "tests/core/board/random_commands.h"
#include "tests/storage/simulation/simulation.h"

namespace rung::storage {
namespace {

constexpr std::string_view kLiveCopy = "restored copy";

absl::Status Differs(std::string_view what, WallTime time) {
  return absl::InternalError(absl::StrCat(std::string(what), " is wrong at ", FormatMoment(time)));
}

absl::Status LoadBackupOf(Past past, WallTime time, Keyspace& keyspace) {
  std::string file;
  BackupEncoder encoder(time, file);
  while (!past.finished()) {
    RUNG_RETURN_IF_ERROR(past.Step([&](std::string_view effects) {
      encoder.Add(effects);
      return absl::OkStatus();
    }));
  }
  encoder.Finish();
  std::istringstream in(file);
  return ReadBackup(in, [&](std::string_view effects) { return Load(effects, keyspace); }).status();
}

absl::Status ResumeCloseQueue(const RestoredKey& restored, Keyspace& keyspace) {
  if (!restored.close_queue_paused) return absl::OkStatus();
  return Execute(PauseQueue{restored.close_queue, false}, keyspace).status();
}

// With the id left out.
Rows RowsOfValue(const Rows& all, ValueId id) {
  Rows rows;
  for (const auto& [row, value] : all) {
    if (std::get<0>(row) == id) rows[{0, std::get<1>(row), std::get<2>(row)}] = value;
  }
  return rows;
}

}  // namespace

void Simulation::RememberMoment(WallTime until) {
  past_.push_back({until, now_, requests_, coverage_.crashes, coverage_.takeovers,
                   coverage_.checkpoints + store_->stats().checkpoints, Present()});
}

absl::Status Simulation::CheckPastMoment() {
  if (past_.empty()) return absl::OkStatus();
  const PastMoment& moment = past_[random_() % past_.size()];
  if (moment.request > acknowledged_) return absl::OkStatus();
  store_->SetTime(now_.wall);
  const std::optional<HistoryReach> reach = store_->stats().history;
  const absl::StatusOr<Past> past = store_->Recall(moment.time);
  if (past.ok() != (reach && moment.time >= reach->start)) return Differs("the reach", moment.time);
  if (!past.ok()) {
    ++coverage_.moments_refused;
    std::erase_if(past_, [time = moment.time](const PastMoment& old) { return old.time <= time; });
    return absl::OkStatus();
  }

  const std::unique_ptr<Keyspace> then = NewKeyspace();
  then->set_now(moment.now);
  RUNG_RETURN_IF_ERROR(LoadBackupOf(*past, moment.time, *then));
  if (RowsOf(*then) != moment.state.rows) return Differs("the backup", moment.time);
  ++coverage_.moments_recalled;
  coverage_.moments_before_a_crash += moment.crashes < coverage_.crashes;
  coverage_.moments_before_a_takeover += moment.takeovers < coverage_.takeovers;
  coverage_.moments_before_a_checkpoint +=
      moment.checkpoints < coverage_.checkpoints + store_->stats().checkpoints;

  then->Resume();
  for (const auto& [row, value] : moment.state.rows) {
    const bool named = std::get<1>(row) == kCreationTable && value.size() > 1;
    if (named && OneIn(3)) RUNG_RETURN_IF_ERROR(CheckRestoredKey(moment, std::get<0>(row), *then));
  }
  if (DerivedBoardState(*then) != moment.state.derived) return Differs("a view", moment.time);
  return Model(moment.state.model).Check(*then);
}

// Deletes the key from the keyspace of its own moment, where time has nothing to add, and restores
// it from the log.
absl::Status Simulation::CheckRestoredKey(const PastMoment& moment, ValueId id, Keyspace& then) {
  const std::string key = moment.state.rows.at({id, kCreationTable, ""}).substr(1);
  PastKey past(store_->Recall(moment.time).value(), key);
  std::string effects;
  while (!past.finished()) RUNG_RETURN_IF_ERROR(past.Step(effects));
  if (!restore_ && OneIn(3)) {
    LiveRestore& live = restore_.emplace(LiveRestore{key, effects});
    live.command = {
        .key = live.key, .destination = kLiveCopy, .moment = moment.time, .effects = live.effects};
  }

  then.set_passive(true);
  Value* original = then.FindAny(key);
  then.set_passive(false);
  if (original == nullptr) return absl::OkStatus();  // It had expired.
  const int type = static_cast<int>(original->type());
  const bool ran =
      original->type() == ValueType::kQueue && !static_cast<Queue*>(original)->paused();
  Rows expected = RowsOfValue(moment.state.rows, id);
  if (original->type() == ValueType::kBoard) {
    // A restore also carries to the board the bans that were cut short on their way to it.
    const uint64_t changes = then.changes();
    for (const std::string_view member : RandomBoardCommands::kMembers) {
      static_cast<Board*>(original)->CatchUpWithBans(member);
    }
    if (then.changes() != changes) expected = RowsOfValue(RowsOf(then), id);
  }
  then.Drop(*original);
  then.Settle();

  RestoreKey restore{.key = key, .moment = moment.time, .effects = effects, .last = true};
  RestoreKey::Result result;
  do {
    RUNG_ASSIGN_OR_RETURN(result, Execute(restore, then));
  } while (restore.Continue(result));
  RUNG_RETURN_IF_ERROR(ResumeCloseQueue(*result.restored, then));
  if (ran) {
    then.set_passive(true);
    auto& queue = static_cast<Queue&>(*then.FindAny(key));
    then.set_passive(false);
    if (!queue.paused()) return Differs("the pause of " + key, moment.time);
    queue.SetPaused(false);
    then.Settle();
  }
  const Rows rows = RowsOfValue(RowsOf(then), result.staged);
  if (rows != expected) return Differs("the key " + key, moment.time);
  for (const auto& [row, value] : rows) coverage_.tables_restored.emplace(type, std::get<1>(row));
  return absl::OkStatus();
}

// A few effects at a time, so that checkpoints, followers and crashes meet the staged value.
absl::Status Simulation::AdvanceLiveRestore() {
  RestoreKey piece = restore_->command;
  ByteReader in(piece.effects);
  for (int i = 0; i < 3 && !in.empty(); ++i) ReadEffect(in);
  piece.effects.remove_suffix(in.Rest().size());
  piece.last = piece.effects.empty();
  bool audited = false;
  const absl::StatusOr<RestoreKey::Result> result =
      ExecuteAudited(piece, *keyspace_, "ops", audited);
  absl::Status status = result.status();
  if (absl::IsAborted(status)) {
    ++coverage_.live_restores_cut_off;
    status = absl::OkStatus();
    restore_.reset();
  } else if (status.ok() && result->restored) {
    ++coverage_.live_restores;
    status = ResumeCloseQueue(*result->restored, *keyspace_);
    // Not by a command, which would refuse a league that is being settled.
    if (Value* copy = keyspace_->FindAny(kLiveCopy)) keyspace_->Drop(*copy);
    keyspace_->Settle();
    restore_.reset();
  } else if (status.ok()) {
    restore_->command.Continue(*result);
  }
  EndRequest();
  return status;
}

}  // namespace rung::storage

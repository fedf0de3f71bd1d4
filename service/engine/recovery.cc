#include "service/engine/recovery.h"

#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "storage/backup/backup_file.h"

namespace rung::service {
namespace {

// In a call of its own, so that leases count from the end of the load.
void ResumeAfterLoad(Engine& engine) {
  engine.Inspect([](Keyspace& keyspace) { keyspace.Resume(); });
}

absl::StatusOr<WallTime> LoadBackup(std::istream& backup, Keyspace& keyspace,
                                    storage::Store* store) {
  const auto load = [&](std::string_view effects) { return storage::Load(effects, keyspace); };
  RUNG_ASSIGN_OR_RETURN(const WallTime taken, storage::ReadBackup(backup, load));
  const absl::Status saved = store == nullptr ? absl::OkStatus() : store->CheckpointNow();
  if (saved.ok()) return taken;
  return absl::UnavailableError(
      absl::StrFormat("cannot be written to the log: %s", saved.message()));
}

}  // namespace

absl::StatusOr<storage::Recovered> Recover(Engine& engine, storage::RecordLog& log,
                                           const storage::Store::Options& options) {
  absl::StatusOr<std::unique_ptr<storage::Store>> store;
  engine.Inspect([&](Keyspace& keyspace) { store = storage::Store::Open(log, keyspace, options); });
  RUNG_RETURN_IF_ERROR(store.status());
  const storage::Recovered recovered = (*store)->recovered();
  engine.SetStore(*std::move(store));
  ResumeAfterLoad(engine);
  return recovered;
}

absl::StatusOr<WallTime> Restore(Engine& engine, std::istream& backup) {
  const std::shared_ptr<storage::Store> store = engine.store();
  if (store != nullptr && !store->recovered().empty) {
    return absl::FailedPreconditionError(
        "cannot be restored over existing data; use a new folder or database, or drop --restore");
  }
  absl::StatusOr<WallTime> taken;
  engine.Inspect([&](Keyspace& keyspace) { taken = LoadBackup(backup, keyspace, store.get()); });
  ResumeAfterLoad(engine);
  return taken;
}

}  // namespace rung::service

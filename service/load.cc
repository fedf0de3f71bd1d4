#include "service/load.h"

#include <cerrno>
#include <fstream>
#include <system_error>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "service/engine/recovery.h"
#include "service/log/logging.h"
#include "storage/embedded/embedded_log.h"
#include "storage/log/envelope.h"

namespace rung::service {
namespace {

absl::Status RecoverFolder(const Flags& flags, Engine& engine,
                           std::unique_ptr<storage::RecordLog>& log) {
  const absl::Time start = absl::Now();
  Log(LogLevel::kInfo, absl::StrFormat("loading the data in %s", flags.data_dir));
  RUNG_ASSIGN_OR_RETURN(log, storage::OpenEmbeddedLog(flags.data_dir));
  RUNG_ASSIGN_OR_RETURN(
      const storage::Recovered found,
      Recover(engine, *log, {.checkpoints = flags.checkpoints, .history = flags.history}));
  if (found.unfinished_bytes > 0) Log(LogLevel::kInfo, "skipped an unfinished checkpoint");
  Log(LogLevel::kInfo,
      absl::StrFormat("loaded a checkpoint of %d bytes and %d bytes of later writes in %.3f s",
                      found.checkpoint_bytes, found.tail_bytes,
                      absl::ToDoubleSeconds(absl::Now() - start)));
  return absl::OkStatus();
}

absl::Status ExplainFolderFailure(const absl::Status& status, const std::string& folder) {
  if (absl::IsDataLoss(status)) {
    return absl::DataLossError(absl::StrFormat(
        "the data in %s is damaged: %s. Nothing in the folder was changed. Put back a good copy of "
        "it, or load a backup with --restore FILE and a new --data-dir",
        folder, status.message()));
  }
  if (absl::IsUnavailable(status)) {
    return absl::UnavailableError(absl::StrFormat(
        "cannot open the data in %s: %s. Check the folder's permissions and the disk's free space, "
        "or name another with --data-dir",
        folder, status.message()));
  }
  return status;
}

absl::Status ExplainClusterFailure(const absl::Status& status, const storage::RecordLog& log) {
  if (!absl::IsDataLoss(status)) return status;
  return absl::DataLossError(absl::StrFormat(
      "the log in %s is damaged: %s. Acknowledged writes may be lost. Stop every node; then go "
      "back to a copy of the database that has them, or load a backup into a new one with "
      "--restore, or start the nodes again to go on with what is left",
      log.location(), status.message()));
}

absl::Status JoinCluster(const Flags& flags, Engine& engine, Backing& backing) {
  RUNG_ASSIGN_OR_RETURN(backing.log, storage::OpenPostgresLog(flags.postgres));
  Log(LogLevel::kInfo,
      absl::StrFormat("joining the cluster in %s as %s", backing.log->location(), flags.advertise));
  ClusterView& view = backing.cluster.emplace(flags.advertise, engine);
  Node& node = backing.node.emplace(*backing.log, engine, view, flags.checkpoints, flags.history);
  backing.reporter.emplace(*storage::postgres::ConnectionString::Parse(flags.postgres.connection),
                           view);
  RUNG_RETURN_IF_ERROR(ExplainClusterFailure(node.Join(), *backing.log));
  if (flags.restore.empty() || node.leading()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "nothing was restored: another node is serving from this database. Restore into a new one "
      "before the other nodes start, or drop --restore");
}

absl::Status RestoreFile(const std::string& path, Engine& engine) {
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    return absl::NotFoundError(
        absl::StrFormat("cannot read %s: %s", path, std::generic_category().message(errno)));
  }
  const absl::StatusOr<WallTime> taken = Restore(engine, file);
  if (!taken.ok()) return storage::About("nothing was restored: " + path, taken.status());
  Log(LogLevel::kWarn,
      absl::StrFormat("restored the backup of %s: writes since then are gone, and tasks finished "
                      "since then will run again",
                      absl::FormatTime("%FT%TZ", absl::FromChrono(*taken), absl::UTCTimeZone())));
  return absl::OkStatus();
}

}  // namespace

absl::Status LoadData(const Flags& flags, Engine& engine, Backing& backing) {
  if (flags.in_memory) {
    Log(LogLevel::kWarn, "running in memory: all data is lost when this process ends");
  } else if (flags.clustered()) {
    RUNG_RETURN_IF_ERROR(JoinCluster(flags, engine, backing));
  } else {
    RUNG_RETURN_IF_ERROR(
        ExplainFolderFailure(RecoverFolder(flags, engine, backing.log), flags.data_dir));
  }
  return flags.restore.empty() ? absl::OkStatus() : RestoreFile(flags.restore, engine);
}

absl::Status ExplainLogFailure(const absl::Status& status, const Backing& backing) {
  if (status.ok()) return status;
  if (backing.node) return ExplainClusterFailure(status, *backing.log);
  return absl::UnavailableError(absl::StrFormat(
      "stopped because the log cannot be written: %s. Every acknowledged write is safe. Free some "
      "space or mend the disk, then start again",
      status.message()));
}

}  // namespace rung::service

#include "service/load.h"

#include <spdlog/spdlog.h>
#include <spdlog/stopwatch.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "storage/log/envelope.h"
#include "storage/log/rocksdb_log.h"

namespace rung::service {
namespace {

absl::Status RecoverFolder(const Flags& flags, Engine& engine, std::unique_ptr<storage::Log>& log) {
  const spdlog::stopwatch elapsed;
  spdlog::info("loading the data in {}", flags.data_dir);
  RUNG_ASSIGN_OR_RETURN(log, storage::OpenRocksDbLog(flags.data_dir));
  RUNG_ASSIGN_OR_RETURN(const storage::Recovered found,
                        engine.Recover(*log, {.checkpoints = flags.checkpoints}));
  if (found.checkpoint_interrupted) spdlog::info("passed over an unfinished checkpoint");
  spdlog::info("loaded a checkpoint of {} bytes and {} bytes of later writes in {:.3f} s",
               found.checkpoint_bytes, found.tail_bytes, elapsed.elapsed().count());
  return absl::OkStatus();
}

absl::Status WithWayOut(const absl::Status& status, const std::string& folder) {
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

absl::Status RestoreFile(const std::string& path, Engine& engine) {
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    return absl::NotFoundError(
        absl::StrFormat("cannot read %s: %s", path, std::generic_category().message(errno)));
  }
  const absl::StatusOr<WallTime> taken = engine.Restore(file);
  if (!taken.ok()) return storage::About("nothing was restored: " + path, taken.status());
  spdlog::warn(
      "restored the backup of {}: writes since then are gone, and tasks finished since then will "
      "run again",
      absl::FormatTime("%FT%TZ", absl::FromChrono(*taken), absl::UTCTimeZone()));
  return absl::OkStatus();
}

}  // namespace

absl::Status LoadData(const Flags& flags, Engine& engine, std::unique_ptr<storage::Log>& log) {
  if (flags.in_memory) {
    spdlog::warn("running in memory: all data is lost when this process ends");
  } else {
    RUNG_RETURN_IF_ERROR(WithWayOut(RecoverFolder(flags, engine, log), flags.data_dir));
  }
  return flags.restore.empty() ? absl::OkStatus() : RestoreFile(flags.restore, engine);
}

}  // namespace rung::service

#include "cli/backup/common.h"

#include <google/protobuf/util/time_util.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "cli/text/failure.h"
#include "cli/text/progress.h"
#include "storage/backup/backup_file.h"

namespace rung::cli {

CLI::Option* AddMoment(CLI::App& command, std::optional<google::protobuf::Timestamp>& target,
                       const std::string& help) {
  using google::protobuf::util::TimeUtil;
  const auto take = [&target](const std::string& text) {
    absl::string_view span = text;
    if (absl::ConsumeSuffix(&span, " ago") || absl::ConsumePrefix(&span, "-")) {
      target = TimeUtil::MicrosecondsToTimestamp(absl::ToUnixMicros(absl::Now())) -
               ParseDuration(std::string(span));
    } else {
      target = ParseTime(text);
    }
  };
  return AddParsed(command, "--at", "TIME", help + ": 2030-01-31T18:00:00Z, or \"10m ago\"", take);
}

google::protobuf::Timestamp ToTimestamp(WallTime time) {
  return google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(time.time_since_epoch().count());
}

WallTime ReadBackupFile(const std::string& path, const std::string& activity,
                        storage::EffectSink apply) {
  std::ifstream file(path, std::ios::binary);
  if (file) file.peek();  // A folder opens, and fails only now.
  if (!file) {
    throw Failure(
        absl::StrFormat("cannot read %s: %s", path, std::generic_category().message(errno)));
  }
  Progress progress(activity, "bytes");
  const absl::StatusOr<WallTime> started = storage::ReadBackup(file, [&](std::string_view effects) {
    progress.Advance(std::ssize(effects));
    return apply(effects);
  });
  if (!started.ok()) throw Failure(absl::StrFormat("%s %s", path, started.status().message()));
  return *started;
}

}  // namespace rung::cli

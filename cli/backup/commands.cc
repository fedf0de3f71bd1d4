#include "cli/backup/commands.h"

#include <google/protobuf/struct.pb.h>

#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_format.h"
#include "cli/backup/draft_file.h"
#include "cli/frame/command.h"
#include "cli/text/progress.h"
#include "cli/text/values.h"

namespace rung::cli {
namespace {

// Returns the size of the backup.
int64_t StreamBackup(const Connection& server, absl::FunctionRef<void(std::string_view)> write) {
  Progress progress("Backing up", "bytes");
  int64_t bytes = 0;
  server.Check(server.client().Backup([&](std::string_view piece) {
    write(piece);
    bytes += std::ssize(piece);
    progress.Advance(std::ssize(piece));
    return absl::OkStatus();
  }));
  return bytes;
}

struct BackupCommand {
  std::string path;

  void Declare(CLI::App& command) {
    AddName(command, "FILE", path, "Where to save it, or - for standard output");
  }

  void Run(const Connection& server, const Output& output) const {
    if (path == "-") {
      StreamBackup(server, Output::WriteRaw);
      return;
    }
    DraftFile file(path);
    const int64_t bytes = StreamBackup(server, [&](std::string_view data) { file.Write(data); });
    file.Publish();

    google::protobuf::Struct result;
    (*result.mutable_fields())["file"].set_string_value(path);
    (*result.mutable_fields())["bytes"].set_number_value(static_cast<double>(bytes));
    output.Show(result, absl::StrFormat("Saved %s to %s", FormatBytes(bytes), path));
  }
};

}  // namespace

void AddBackupCommands(Commands& commands) {
  commands.Add<BackupCommand>("backup", "Save a copy of all data, for rungd --restore");
}

}  // namespace rung::cli

#include "cli/backup/commands.h"

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_format.h"
#include "cli/backup/common.h"
#include "cli/backup/draft_file.h"
#include "cli/backup/rotation.h"
#include "cli/frame/command.h"
#include "cli/text/progress.h"
#include "cli/text/values.h"
#include "core/keyspace/keyspace.h"
#include "storage/store.h"

namespace rung::cli {
namespace {

struct BackupCommand {
  std::string path;
  std::optional<google::protobuf::Timestamp> time;
  int32_t keep = 0;
  std::optional<google::protobuf::Duration> every;

  void Declare(CLI::App& command) {
    AddName(command, "FILE", path, "Where to save it, or - for standard output");
    CLI::Option* at = AddMoment(command, time, "The data as it was then");
    CLI::Option* scheduled =
        AddCount(command, "--keep", keep, "FILE is a folder: add a backup, and keep this many");
    scheduled->excludes(at);
    AddDuration(command, "--every", every, "When to expect the next, for the alert; by default 24h")
        ->needs(scheduled);
  }

  // Returns the size of the backup.
  int64_t Stream(const Connection& server, absl::FunctionRef<void(std::string_view)> write) const {
    v1::BackupRequest request;
    if (time) *request.mutable_time() = *time;
    Progress progress("Backing up", "bytes");
    int64_t bytes = 0;
    server.Check(server.client().Stream(request, [&](const auto& piece) {
      write(piece.data());
      bytes += std::ssize(piece.data());
      progress.Advance(std::ssize(piece.data()));
      return absl::OkStatus();
    }));
    return bytes;
  }

  void Run(const Connection& server, const Output& output) const {
    if (path == "-") {
      if (keep > 0) throw Failure("--keep needs a folder, and not standard output");
      Stream(server, Output::WriteRaw);
      return;
    }
    const std::string saved = keep > 0 ? NewBackupPath(path).native() : path;
    DraftFile file(saved);
    const int64_t bytes = Stream(server, [&](std::string_view data) { file.Write(data); });
    file.Publish();

    google::protobuf::Struct result;
    (*result.mutable_fields())["file"].set_string_value(saved);
    (*result.mutable_fields())["bytes"].set_number_value(static_cast<double>(bytes));
    output.Show(result, absl::StrFormat("Saved %s to %s", FormatBytes(bytes), saved));
    if (keep == 0) return;

    if (const size_t deleted = DeleteOldBackups(saved, keep); deleted > 0) {
      output.Remark("Deleted " + FormatCount(static_cast<int64_t>(deleted), "older backup"));
    }
    v1::RecordBackupRequest record;
    *record.mutable_interval() =
        every.value_or(google::protobuf::util::TimeUtil::HoursToDuration(24));
    server.Call(record);
  }
};

// It loads the backup as a server would, so it takes as much memory.
struct VerifyCommand {
  std::string path;
  bool list_keys = false;

  void Declare(CLI::App& command) {
    AddName(command, "FILE", path, "The backup");
    command.add_flag("--keys", list_keys, "List every key");
  }

  void Run(const Connection& /*server*/, const Output& output) const {
    Keyspace keyspace;
    keyspace.set_passive(true);
    const WallTime started = ReadBackupFile(path, "Checking", [&](std::string_view effects) {
      return storage::Load(effects, keyspace);
    });
    list_keys ? ShowKeys(keyspace, output) : ShowSummary(keyspace.census(), started, output);
  }

  void ShowSummary(const Census& census, WallTime started, const Output& output) const {
    struct Kind {
      ValueType type;
      std::string label, field, member, members;
    };
    const Kind kinds[] = {
        {ValueType::kBoard, "boards", "boards", "entry", "entries"},
        {ValueType::kQueue, "queues", "queues", "task", "tasks"},
        {ValueType::kSet, "sets", "sets", "member", "members"},
        {ValueType::kSortedSet, "sorted sets", "sorted_sets", "member", "members"}};
    const std::string time = FormatTime(ToTimestamp(started));
    google::protobuf::Struct result;
    (*result.mutable_fields())["file"].set_string_value(path);
    (*result.mutable_fields())["time"].set_string_value(time);
    std::vector<std::pair<std::string, std::string>> lines{{"file", path + " is whole"},
                                                           {"taken", time}};
    for (const Kind& kind : kinds) {
      const Census::OfType& counts = census.of(kind.type);
      int64_t keys = 0;
      for (const int64_t encoded : counts.keys) keys += encoded;
      auto& fields =
          *(*result.mutable_fields())[kind.field].mutable_struct_value()->mutable_fields();
      fields["keys"].set_number_value(static_cast<double>(keys));
      fields["members"].set_number_value(static_cast<double>(counts.members));
      const std::string members = FormatCount(counts.members, kind.member, kind.members);
      lines.emplace_back(kind.label, keys == 0 ? "0" : FormatCount(keys) + ", with " + members);
    }
    output.Show(result, Fields(lines));
  }

  static void ShowKeys(Keyspace& keyspace, const Output& output) {
    std::vector<std::string> names;
    keyspace.ScanNames(0, [&](std::string_view name) {
      names.emplace_back(name);
      return true;
    });
    std::ranges::sort(names);
    google::protobuf::Struct result;
    google::protobuf::ListValue& keys = *(*result.mutable_fields())["keys"].mutable_list_value();
    Table table({{"KEY"}, {"TYPE"}, {"SIZE", Align::kRight}});
    for (const std::string& name : names) {
      const Value* value = keyspace.FindAny(name);
      if (value == nullptr) continue;
      const std::string type(TypeName(value->type()));
      table.AddRow({name, type, FormatCount(static_cast<int64_t>(value->size()))});
      auto& fields = *keys.add_values()->mutable_struct_value()->mutable_fields();
      fields["key"].set_string_value(name);
      fields["type"].set_string_value(type);
      fields["size"].set_number_value(static_cast<double>(value->size()));
    }
    output.Show(result, table);
  }
};

struct CheckpointCommand {
  bool drop_history = false;

  void Declare(CLI::App& command) {
    command.add_flag("--drop-history", drop_history,
                     "Also delete the log before it, erased members' bytes included. Nothing "
                     "before now can be undone afterwards");
  }

  void Run(const Connection& server, const Output& output) const {
    v1::CheckpointRequest request;
    request.set_drop_history(drop_history);
    server.Check(server.client().Stream(request, [&](const auto& reply) {
      if (reply.finished()) {
        output.Show(reply, drop_history ? "Wrote a checkpoint, and deleted the history before it"
                                        : "Wrote a checkpoint");
      }
      return absl::OkStatus();
    }));
  }
};

}  // namespace

void AddBackupCommands(Commands& commands) {
  commands.Add<BackupCommand>("backup", "Save a copy of all data, as it is or as it was");
  commands.Add<VerifyCommand>("verify", "Check a backup file, and say what it holds");
  commands.Add<CheckpointCommand>("checkpoint", "Write a checkpoint, and perhaps drop the history");
}

}  // namespace rung::cli

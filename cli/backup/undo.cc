#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/str_format.h"
#include "cli/backup/commands.h"
#include "cli/backup/common.h"
#include "cli/backup/upload.h"
#include "cli/frame/command.h"
#include "cli/text/progress.h"
#include "core/base/limits.h"

namespace rung::cli {
namespace {

// "a board with 3 entries"
std::string DescribeContents(const std::string& type, int64_t size) {
  if (type == "board") return "a board with " + FormatCount(size, "entry", "entries");
  if (type == "queue") return "a queue with " + FormatCount(size, "task");
  return (type == "set" ? "a set with " : "a sorted set with ") + FormatCount(size, "member");
}

struct RestoreCommand {
  v1::RestoreKeyRequest request;
  std::optional<google::protobuf::Timestamp> time;
  std::string file;

  void Declare(CLI::App& command) {
    AddName(command, "KEY", *request.mutable_key(), "The name that it had");
    AddMoment(command, time, "As it was then")
        ->excludes(AddText(command, "--from", file, "As it is in this backup")->type_name("FILE"));
    AddText(command, "--as", *request.mutable_destination(), "Give it this name instead")
        ->type_name("NAME");
  }

  v1::RestoredKey FromHistory(const Connection& server) {
    *request.mutable_time() = *time;
    Progress progress("Reading the history", "bytes");
    v1::RestoreKeyResponse last;
    server.Check(server.client().Stream(request, [&](const auto& reply) {
      progress.Advance(reply.bytes_read() - last.bytes_read());
      last = reply;
      return absl::OkStatus();
    }));
    return last.restored();
  }

  void Run(const Connection& server, const Output& output) {
    if (!time && file.empty()) {
      throw Failure("give --at TIME or --from FILE; `rung audit` shows when a key was deleted",
                    ExitCode::kUsage);
    }
    const v1::RestoredKey key =
        time ? FromHistory(server)
             : UploadKeyFrom(file, request.key(), request.destination(), server);
    output.Show(key, absl::StrFormat("Restored %s, %s", key.key(),
                                     DescribeContents(key.type(), key.size())));
    if (key.erased_members() > 0) {
      output.Remark("Left out " + FormatCount(key.erased_members(), "erased member") + ".");
    }
    if (key.type() == "queue") {
      output.Remark("It is paused, since its tasks may have run. Look, and then `rung resume`.");
    }
    if (key.close_queue_paused()) {
      Output::Warn(absl::StrFormat(
          "%s has been paused: a season has ended since, and its tasks may have run before. Cancel "
          "those that have, and then `rung resume` it",
          key.close_queue()));
    }
    if (!key.close_queue().empty() && key.key() != request.key()) {
      Output::Warn(absl::StrFormat(
          "the copy announces its own seasons in %s. Swap it in or delete it before the next ends",
          key.close_queue()));
    }
  }
};

struct AuditCommand {
  v1::ListAuditEntriesRequest request;
  int32_t limit = 50;

  void Declare(CLI::App& command) {
    AddText(command, "PREFIX", *request.mutable_prefix(), "Only for keys that start with this");
    AddCount(command, "-n,--limit", limit, "How many of the latest to show");
  }

  void Run(const Connection& server, const Output& output) {
    v1::ListAuditEntriesResponse all;
    request.set_page_size(std::min<int32_t>(limit, kMaxPageEntries));
    server.ForEachPage(request, [&](const auto& page) {
      all.MergeFrom(page);
      return all.entries_size() < limit;
    });
    while (all.entries_size() > limit) all.mutable_entries()->RemoveLast();

    // The time shown is the one to give to --at, so it keeps its microseconds.
    Table table({{"JUST BEFORE"}, {"TOKEN"}, {"ACTION"}, {"KEY"}, {"MEMBER"}, {"DETAIL"}});
    for (const v1::AuditEntry& entry : all.entries()) {
      const WallTime before{
          Duration(google::protobuf::util::TimeUtil::TimestampToMicroseconds(entry.undo_time()))};
      const bool deleted = !entry.deleted_type().empty();
      table.AddRow({FormatMoment(before), entry.caller(), entry.action(),
                    entry.key().empty() ? entry.prefix() + "*" : entry.key(), entry.member(),
                    deleted
                        ? "deleted " + DescribeContents(entry.deleted_type(), entry.deleted_size())
                        : entry.detail()});
    }
    output.Show(all, table);
    if (table.empty()) output.Remark("The audit trail has no such entries.");
  }
};

}  // namespace

void AddUndoCommands(Commands& commands) {
  commands.Add<RestoreCommand>("restore", "Bring back one key, from the history or a backup");
  commands.Add<AuditCommand>("audit", "Show who deleted, moderated or configured what, and when");
}

}  // namespace rung::cli

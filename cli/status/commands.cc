#include "cli/status/commands.h"

#include <google/protobuf/util/time_util.h>

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "cli/frame/command.h"
#include "cli/text/values.h"
#include "rung/v1/admin.pb.h"

namespace rung::cli {
namespace {

using google::protobuf::util::TimeUtil;
using ServerStatus = v1::GetStatusResponse;

std::string DescribeKeys(const ServerStatus::Keys& type, std::string_view singular,
                         std::string_view plural = {}) {
  if (type.keys() == 0) return "0";
  return FormatCount(type.keys()) + ", with " + FormatCount(type.members(), singular, plural);
}

std::string DescribeTasks(const ServerStatus::Tasks& tasks) {
  return absl::StrFormat("%s pending, %s leased, %s dead", FormatCount(tasks.pending()),
                         FormatCount(tasks.leased()), FormatCount(tasks.dead()));
}

std::string DescribeBytes(const ServerStatus::Usage& usage, std::string_view when_full) {
  const std::string text = FormatBytes(usage.used()) + " of " + FormatBytes(usage.limit());
  return usage.used() < usage.limit() ? text : absl::StrFormat("%s; FULL: %s", text, when_full);
}

std::string DescribeOwners(const ServerStatus::MemoryByOwner& owners) {
  return absl::StrFormat("%s data, %s request ids, %s clients, %s backups",
                         FormatBytes(owners.data()), FormatBytes(owners.request_ids()),
                         FormatBytes(owners.clients()), FormatBytes(owners.backups()));
}

std::string DescribeLog(const ServerStatus& status) {
  if (!status.has_log()) {
    return status.has_cluster() ? "" : "none: the data is lost when the server stops";
  }
  const ServerStatus::Log& log = status.log();
  return absl::StrFormat("a checkpoint of %s, and %s since%s", FormatBytes(log.checkpoint_bytes()),
                         FormatBytes(log.tail_bytes()),
                         log.checkpoint_running() ? "; writing the next" : "");
}

std::string DescribeHistory(const ServerStatus& status) {
  if (!status.has_history()) return status.has_log() ? "none: nothing can be undone" : "";
  const ServerStatus::History& history = status.history();
  // Rounded up, so that the time shown is within it.
  const auto start = history.start_time() + TimeUtil::NanosecondsToDuration(999'999);
  return absl::StrFormat("back to %s, in %s of %s", FormatTime(start),
                         FormatBytes(history.bytes().used()), FormatBytes(history.bytes().limit()));
}

std::string DescribeLastBackup(const ServerStatus& status) {
  if (!status.has_last_backup()) return "";
  const ServerStatus::LastBackup& backup = status.last_backup();
  if (!backup.has_next_due_time()) return FormatTime(backup.time());
  return FormatTime(backup.time()) + "; the next is due by " + FormatTime(backup.next_due_time());
}

using Lines = std::vector<std::pair<std::string, std::string>>;

void DescribeCluster(const ServerStatus::Cluster& cluster, Lines& lines) {
  lines.emplace_back("database", cluster.database_reachable() ? "reachable" : "OUT OF REACH");
  lines.emplace_back("leader", cluster.leader().empty() ? "NONE" : cluster.leader());
  for (const ServerStatus::Node& node : cluster.nodes()) {
    std::string role = node.role() == ServerStatus::ROLE_LEADER ? "leader" : "loading";
    if (node.role() == ServerStatus::ROLE_FOLLOWER) {
      const int64_t lag = TimeUtil::DurationToMilliseconds(node.lag());
      role = absl::StrFormat("follower, lag %s ms", FormatCount(lag));
    }
    lines.emplace_back(node.address() == cluster.node() ? "this node" : "node",
                       node.address() + "  " + role);
  }
}

struct StatusCommand {
  void Declare(CLI::App& /*command*/) {}

  void Run(const Connection& server, const Output& output) const {
    const auto status = server.Call(v1::GetStatusRequest());
    const ServerStatus::Usage& waiters = status.waiters();
    Lines lines{
        {"version", status.version()},
        {"uptime", FormatDuration(status.uptime())},
        {"memory", DescribeBytes(status.memory(), "writes that add data are refused")},
        {"memory is in", DescribeOwners(status.memory_by_owner())},
        {"client buffers", DescribeBytes(status.client_buffers(), "large reads are refused")},
        {"waiters", FormatCount(waiters.used()) + " of " + FormatCount(waiters.limit())},
        {"storage", DescribeLog(status)},
        {"history", DescribeHistory(status)},
        {"last backup", DescribeLastBackup(status)},
        {"boards", DescribeKeys(status.boards(), "entry", "entries")},
        {"queues", FormatCount(status.queues().keys())},
        {"tasks", DescribeTasks(status.tasks())},
        {"sets", DescribeKeys(status.sets(), "member")},
        {"sorted sets", DescribeKeys(status.sorted_sets(), "member")},
    };
    if (status.has_cluster()) DescribeCluster(status.cluster(), lines);
    output.Show(status, Fields(lines));
  }
};

struct WhoAmICommand {
  void Declare(CLI::App& /*command*/) {}

  void Run(const Connection& server, const Output& output) const {
    const auto caller = server.Call(v1::GetCallerRequest());
    const Lines lines{
        {"name", caller.name().empty() ? "none: the server has no tokens" : caller.name()},
        {"role", caller.role()},
        {"prefix", caller.prefix()}};
    output.Show(caller, Fields(lines));
  }
};

}  // namespace

void AddStatusCommands(Commands& commands) {
  commands.Add<StatusCommand>("status",
                              "Summarize the server: memory, storage, keys, tasks, nodes");
  commands.Add<WhoAmICommand>("whoami", "Show the token's name, role and prefix");
}

}  // namespace rung::cli

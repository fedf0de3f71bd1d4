// The commands that describe the server. They leave out whatever Rung has no true value for.
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "core/keys/glob.h"
#include "service/resp/commands/table.h"

namespace rung::service::resp {
namespace {

using NamedTexts = std::vector<std::pair<std::string_view, std::string>>;

struct TallyKeys {
  static constexpr CommandInfo kInfo{"TallyKeys", Role::kRead, Growth::kNone};
  static constexpr bool kWholeServer = true;
  struct Result {
    size_t all;
    size_t expiring;
  };

  absl::StatusOr<Result> Run(Keyspace& keyspace) const {
    return Result{keyspace.size(), keyspace.expiring()};
  }
};

std::string ReplicationLines(const Port& port) {
  const std::optional<Replica> replica = port.AsReplica();
  if (!replica) return "role:master\r\n";
  return absl::StrFormat(
      "role:slave\r\nmaster_host:%s\r\nmaster_link_status:%s\r\nslave_repl_offset:%d\r\n"
      "slave_read_only:1\r\n",
      replica->leader_host, replica->linked ? "up" : "down", port.position());
}

// Nodes do not know each other's Redis ports, so a leader lists no replicas and its port is 0.
void DescribeRole(Call& call) {
  call.Reply([&port = call.port](Writer& out) {
    const std::optional<Replica> replica = port.AsReplica();
    out.Array(replica ? 5 : 3);
    out.Bulk(replica ? "slave" : "master");
    if (replica) {
      out.Bulk(replica->leader_host);
      out.Integer(0);
      out.Bulk(replica->linked ? "connected" : "connect");
    }
    out.Integer(port.position());
    if (!replica) out.Array(0);
  });
}

std::string MemoryLines(const Port& port, bool whole_server) {
  std::string lines =
      whole_server ? absl::StrFormat("used_memory:%d\r\n", port.engine.memory_used()) : "";
  absl::StrAppendFormat(&lines, "maxmemory:%d\r\nmaxmemory_policy:noeviction\r\n",
                        port.limits.memory);
  return lines;
}

NamedTexts InfoSections(const Port& port, bool whole_server, const TallyKeys::Result& keys) {
  const auto uptime = std::chrono::steady_clock::now() - port.since;
  return {
      {"Server", absl::StrFormat("redis_version:%s\r\nserver_name:rung\r\nrung_version:%s\r\n"
                                 "redis_mode:standalone\r\nprocess_id:%d\r\ntcp_port:%d\r\n"
                                 "uptime_in_seconds:%d\r\n",
                                 kRedisVersion, RUNG_VERSION, getpid(), port.number,
                                 uptime / std::chrono::seconds(1))},
      {"Clients",
       absl::StrFormat("connected_clients:%d\r\nblocked_clients:%d\r\nmaxclients:%d\r\n",
                       port.clients.size(), port.blocked_clients.load(), port.limits.connections)},
      {"Memory", MemoryLines(port, whole_server)},
      {"Persistence", absl::StrFormat("loading:0\r\naof_enabled:%d\r\n", port.settings.durable)},
      {"Stats", absl::StrFormat("total_connections_received:%d\r\ntotal_commands_processed:%d\r\n",
                                port.total_clients, port.total_commands)},
      {"Replication", ReplicationLines(port)},
      {"Cluster", "cluster_enabled:0\r\n"},
      {"Keyspace",
       keys.all == 0 ? "" : absl::StrFormat("db0:keys=%d,expires=%d\r\n", keys.all, keys.expiring)},
  };
}

void Info(Call& call) {
  const auto wanted = [asked = call.Rest()](std::string_view section) {
    return asked.empty() || std::any_of(asked.begin(), asked.end(), [&](std::string_view word) {
             return SameWord(word, section) || SameWord(word, "all") || SameWord(word, "default") ||
                    SameWord(word, "everything");
           });
  };
  // Clients send INFO on connecting, so one that may not see how much is stored gets the rest.
  const bool whole_server = call.client.caller->grant.CheckWholeServer().ok();
  const auto write = [wanted, whole_server, &port = call.port](Writer& out,
                                                               const TallyKeys::Result& keys = {}) {
    std::string text;
    for (const auto& [section, lines] : InfoSections(port, whole_server, keys)) {
      if (!wanted(section)) continue;
      absl::StrAppendFormat(&text, "%s# %s\r\n%s", text.empty() ? "" : "\r\n", section, lines);
    }
    out.Text(text);
  };
  whole_server ? call.Run(TallyKeys{}, write) : call.Reply(write);
}

NamedTexts Parameters(const Port& port) {
  const Settings& settings = port.settings;
  const std::string entries = std::to_string(settings.ziplist.max_entries);
  const std::string value = std::to_string(settings.ziplist.max_value_bytes);
  return {
      {"appendfsync", settings.durable ? "always" : "no"},
      {"appendonly", settings.durable ? "yes" : "no"},
      {"databases", "1"},
      {"maxclients", std::to_string(port.limits.connections)},
      {"maxmemory", std::to_string(port.limits.memory)},
      {"maxmemory-policy", "noeviction"},
      {"save", ""},
      {"timeout", "0"},
      {"zset-max-listpack-entries", entries},
      {"zset-max-listpack-value", value},
      {"zset-max-ziplist-entries", entries},
      {"zset-max-ziplist-value", value},
  };
}

void ConfigGet(Call& call) {
  const std::span<const std::string_view> patterns = call.Rest();
  for (const std::string_view pattern : patterns) {
    const absl::Status size = CheckBytes("ERR the pattern", pattern.size(), kMaxGlobBytes);
    if (!size.ok()) call.Fail(std::string(size.message()));
  }
  call.Reply([patterns, &port = call.port](Writer& out) {
    NamedTexts parameters = Parameters(port);
    std::erase_if(parameters, [&](const auto& parameter) {
      return std::none_of(patterns.begin(), patterns.end(), [&](std::string_view pattern) {
        return GlobMatches(absl::AsciiStrToLower(std::string(pattern)), parameter.first);
      });
    });
    out.Map(parameters.size());
    for (const auto& [name, value] : parameters) {
      out.Bulk(name);
      out.Bulk(value);
    }
  });
}

// The members of a family, or with no name, the commands that belong to none.
std::vector<const CommandSpec*> CommandsUnder(std::string_view family) {
  std::vector<const CommandSpec*> commands;
  for (const CommandSpec& spec : AllCommands()) {
    const size_t bar = spec.name.find('|');
    if (spec.name.substr(0, bar == spec.name.npos ? 0 : bar) == family) commands.push_back(&spec);
  }
  return commands;
}

void WriteSpecs(Writer& out, const std::vector<const CommandSpec*>& specs) {
  out.Array(specs.size());
  for (const CommandSpec* spec : specs) {
    if (spec == nullptr) {
      out.Null();
      continue;
    }
    std::vector<std::string_view> flags;
    if (spec->kind == CommandSpec::kRead) flags.emplace_back("readonly");
    if (spec->kind == CommandSpec::kWrite) flags.emplace_back("write");
    if (spec->keys.counted) flags.emplace_back("movablekeys");

    out.Array(10);
    out.Bulk(spec->name);
    out.Integer(spec->arity);
    out.Set(flags.size());
    for (const std::string_view flag : flags) out.Simple(flag);
    out.Integer(spec->keys.first);
    out.Integer(spec->keys.last);
    out.Integer(spec->keys.first == 0 ? 0 : 1);
    out.Set(0);  // ACL categories
    out.Set(0);  // Tips
    out.Set(0);  // Key specifications
    WriteSpecs(out, CommandsUnder(spec->name));
  }
}

void DescribeCommands(Call& call) {
  if (call.remaining() > kMaxPageEntries) {
    call.Fail(absl::StrFormat("ERR name at most %d commands", kMaxPageEntries));
  }
  call.Reply([names = call.Rest()](Writer& out) {
    std::vector<const CommandSpec*> specs(names.size());
    std::transform(names.begin(), names.end(), specs.begin(), FindCommand);
    WriteSpecs(out, names.empty() ? CommandsUnder("") : specs);
  });
}

void CountCommands(Call& call) {
  call.Reply([](Writer& out) { out.Integer(CommandsUnder("").size()); });
}

void ListCommands(Call& call) {
  call.Reply([](Writer& out) {
    out.Array(AllCommands().size());
    for (const CommandSpec& spec : AllCommands()) out.Bulk(spec.name);
  });
}

}  // namespace

std::vector<CommandSpec> ServerCommands() {
  using enum CommandSpec::Kind;
  return {
      {"command", -1, kFamily, kNoKeys, DescribeCommands},
      {"command|count", 2, kConnection, kNoKeys, CountCommands},
      {"command|info", -2, kConnection, kNoKeys, DescribeCommands},
      {"command|list", -2, kConnection, kNoKeys, ListCommands},
      {"config", -2, kFamily, kNoKeys, nullptr},
      {"config|get", -3, kConnection, kNoKeys, ConfigGet},
      {"info", -1, kConnection, kNoKeys, Info},
      {"role", 1, kConnection, kNoKeys, DescribeRole},
  };
}

}  // namespace rung::service::resp

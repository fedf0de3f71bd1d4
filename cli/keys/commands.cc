#include "cli/keys/commands.h"

#include <algorithm>

#include "cli/frame/command.h"
#include "cli/keys/intersect.h"
#include "cli/text/progress.h"
#include "rung/v1/key.pb.h"

namespace rung::cli {
namespace {

std::string FormatExpiry(const v1::KeyServiceDescribeResponse& key) {
  return key.has_expire_time() ? FormatTime(key.expire_time()) : "";
}

v1::KeyServiceDescribeResponse DescribeExisting(const Connection& server, const std::string& key) {
  v1::KeyServiceDescribeRequest request;
  request.set_key(key);
  auto description = server.Call(request);
  if (description.type().empty()) {
    throw Failure("there is no key \"" + key + "\"; `rung keys` lists them", ExitCode::kNotFound);
  }
  return description;
}

struct ListKeysCommand {
  v1::KeyServiceListRequest request;
  int32_t largest = 0;

  void Declare(CLI::App& command) {
    AddText(command, "PATTERN", *request.mutable_pattern(), "A Redis glob, such as 'votes:*'");
    AddText(command, "--type", *request.mutable_type(), "Only keys of this type")
        ->type_name("set|sorted_set|board|queue");
    AddCount(command, "--largest", largest, "Only the N keys that take the most memory")
        ->expected(0, 1)
        ->default_str("10");
  }

  void Run(const Connection& server, const Output& output) const {
    const v1::KeyServiceListResponse all = Scan(server);
    Table table({{"KEY"},
                 {"TYPE"},
                 {"ENCODING"},
                 {"SIZE", Align::kRight},
                 {"MEMORY", Align::kRight},
                 {"EXPIRES"}});
    for (const v1::ListedKey& listed : all.keys()) {
      const auto& key = listed.description();
      table.AddRow({listed.key(), key.type(), key.encoding(), FormatCount(key.size()),
                    FormatBytes(key.bytes()), FormatExpiry(key)});
    }
    output.Show(all, table);
    if (table.empty()) output.Remark("No keys");
  }

  v1::KeyServiceListResponse Scan(const Connection& server) const {
    v1::KeyServiceListResponse all;
    Progress progress("Listing", "keys");
    server.ForEachPage(request, [&](const v1::KeyServiceListResponse& page) {
      all.MergeFrom(page);
      // Only the largest are kept, however many keys there are.
      if (largest > 0 && all.keys_size() / 2 > largest) SortAndTrim(*all.mutable_keys());
      progress.Advance(page.keys_size());
      return true;
    });
    SortAndTrim(*all.mutable_keys());
    return all;
  }

  void SortAndTrim(google::protobuf::RepeatedPtrField<v1::ListedKey>& keys) const {
    const auto place = [&](const v1::ListedKey* key) {
      return std::pair(largest > 0 ? -key->description().bytes() : 0, std::string_view{key->key()});
    };
    std::sort(keys.pointer_begin(), keys.pointer_end(),
              [&](const auto* a, const auto* b) { return place(a) < place(b); });
    if (largest > 0 && keys.size() > largest) keys.DeleteSubrange(largest, keys.size() - largest);
  }
};

struct DescribeKeyCommand {
  std::string name;

  void Declare(CLI::App& command) { AddName(command, "KEY", name, "The key"); }

  void Run(const Connection& server, const Output& output) const {
    const auto key = DescribeExisting(server, name);
    output.Show(key, Fields({{"key", name},
                             {"type", key.type()},
                             {"encoding", key.encoding()},
                             {"size", FormatCount(key.size())},
                             {"memory", FormatBytes(key.bytes())},
                             {"expires", FormatExpiry(key)}}));
  }
};

struct DeleteKeysCommand {
  std::vector<std::string> keys;

  void Declare(CLI::App& command) {
    AddNames(command, "KEY", keys, "The keys, by name and not by pattern")->required();
  }

  void Run(const Connection& server, const Output& output) const {
    v1::KeyServiceDeleteRequest request;
    request.mutable_keys()->Assign(keys.begin(), keys.end());
    const auto reply = server.Call(request);
    output.Show(reply, "Deleted " + FormatCount(reply.deleted(), "key"));
  }
};

struct RenameKeyCommand {
  v1::KeyServiceRenameRequest request;
  bool replace = false;

  void Declare(CLI::App& command) {
    AddName(command, "KEY", *request.mutable_key(), "The key");
    AddName(command, "NAME", *request.mutable_destination(), "Its new name");
    command.add_flag("--replace", replace, "Delete the key that has that name, in the same step");
  }

  void Run(const Connection& server, const Output& output) {
    request.set_if_absent(!replace);
    const auto reply = server.Call(request);
    if (!reply.renamed())
      throw Failure(request.destination() + " exists; give --replace to delete it");
    output.Show(reply, "Renamed " + request.key() + " to " + request.destination());
  }
};

struct ExpireKeyCommand {
  v1::KeyServiceExpireRequest request;
  std::optional<google::protobuf::Duration> in;
  std::optional<google::protobuf::Timestamp> at;
  bool never = false;

  void Declare(CLI::App& command) {
    AddName(command, "KEY", *request.mutable_key(), "The key");
    AddDuration(command, "--in", in, "Delete the key after this long, such as 24h");
    AddTime(command, "--at", at, "Delete the key at this time; a past one deletes it now");
    command.add_flag("--never", never, "Keep the key");
  }

  void Run(const Connection& server, const Output& output) {
    if (in.has_value() + at.has_value() + never != 1) {
      throw Failure("give one of --in, --at and --never", ExitCode::kUsage);
    }
    if (in) *request.mutable_ttl() = *in;
    if (at) *request.mutable_expire_time() = *at;
    if (never) request.set_persist(true);
    const auto reply = server.Call(request);
    if (!reply.changed()) DescribeExisting(server, request.key());
    const std::string when = in ? "in " + FormatDuration(*in) : at ? "at " + FormatTime(*at) : "";
    output.Show(reply, request.key() + (never ? " does not expire" : " expires " + when));
  }
};

}  // namespace

void AddKeyCommands(Commands& commands) {
  commands.Add<ListKeysCommand>("keys", "List keys, or find the largest");
  commands.Add<DescribeKeyCommand>("describe", "Show a key's type, encoding, size and expiry");
  commands.Add<IntersectCommand>("intersect", "Find the members that keys have in common");
  commands.Add<ExpireKeyCommand>("expire", "Set or remove the time at which a key is deleted");
  commands.Add<RenameKeyCommand>("rename", "Give a key another name");
  commands.Add<DeleteKeysCommand>("delete", "Delete keys of any type");
}

}  // namespace rung::cli

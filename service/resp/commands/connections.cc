// What clients send to set up and look after their connection.
#include <algorithm>
#include <chrono>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "service/resp/commands/table.h"

namespace rung::service::resp {
namespace {

constexpr size_t kMaxLabelBytes = 256;
constexpr std::string_view kNoPassword =
    "ERR AUTH <password> called without any password configured for the default user. Are you sure "
    "your configuration is correct?";

// A name that CLIENT LIST shows between spaces.
std::string_view ReadLabel(Call& call, std::string_view what) {
  const std::string_view label = call.Word();
  if (!std::all_of(label.begin(), label.end(), absl::ascii_isgraph)) {
    call.Fail(
        absl::StrFormat("ERR %s cannot contain spaces, newlines or special characters.", what));
  }
  if (label.size() > kMaxLabelBytes) {
    call.Fail(absl::StrFormat("ERR %s cannot be longer than %d bytes.", what, kMaxLabelBytes));
  }
  return label;
}

void SetLabel(Call& call, std::string_view what, std::string& target) {
  const std::string_view label = ReadLabel(call, what);
  if (call.Finish()) target = label;
  call.ReplyOk();
}

void Echo(Call& call) {
  call.Reply([text = call.Word()](Writer& out) { out.Bulk(text); });
}

void Ping(Call& call) {
  if (call.remaining() > 1) call.Fail(WrongArity(call.name()));
  if (call.more()) return Echo(call);
  call.Reply([](Writer& out) { out.Simple("PONG"); });
}

void Quit(Call& call) {
  call.Rest();
  call.client.leaving = true;
  call.ReplyOk();
}

void Select(Call& call) {
  if (call.Integer() != 0) call.Fail("ERR DB index is out of range");
  call.ReplyOk();
}

void Auth(Call& call) { call.Refuse(kNoPassword); }

void WriteGreeting(Writer& out, int64_t client_id) {
  const auto field = [&](std::string_view name) -> Writer& {
    out.Bulk(name);
    return out;
  };
  out.Map(7);
  field("server").Bulk("rung");
  field("version").Bulk(kRedisVersion);
  field("proto").Integer(out.resp3() ? 3 : 2);
  field("id").Integer(client_id);
  field("mode").Bulk("standalone");
  field("role").Bulk("master");
  field("modules").Array(0);
}

void Hello(Call& call) {
  auto version = static_cast<int64_t>(call.client.protocol);
  if (call.more()) version = call.Integer("ERR Protocol version is not an integer or out of range");
  if (version != 2 && version != 3) call.Fail("NOPROTO unsupported protocol version");
  std::optional<std::string_view> name;
  while (call.more()) {
    if (call.Option("SETNAME", 1)) {
      name = ReadLabel(call, "Client names");
    } else if (call.Option("AUTH", 2)) {
      call.Fail(kNoPassword);
    } else {
      call.Fail(absl::StrFormat("ERR Syntax error in HELLO option '%.128s'", call.Word()));
    }
  }
  if (call.Finish()) {
    call.client.protocol = static_cast<Protocol>(version);
    if (name) call.client.name = *name;
  }
  call.Reply([id = call.client.id](Writer& out) { WriteGreeting(out, id); });
}

void ClientId(Call& call) {
  call.Reply([id = call.client.id](Writer& out) { out.Integer(id); });
}

void ClientGetName(Call& call) {
  call.Reply(
      [name = call.client.name](Writer& out) { name.empty() ? out.Null() : out.Bulk(name); });
}

void ClientSetName(Call& call) { SetLabel(call, "Client names", call.client.name); }

void ClientSetInfo(Call& call) {
  if (call.Option("LIB-NAME")) return SetLabel(call, "lib-name", call.client.library);
  if (call.Option("LIB-VER")) return SetLabel(call, "lib-ver", call.client.library_version);
  call.Refuse(absl::StrFormat("ERR Unrecognized option '%.128s'", call.Word()));
}

std::string ClientLine(const Client& client) {
  const auto age = std::chrono::steady_clock::now() - client.since;
  return absl::StrFormat("id=%d addr=%s name=%s age=%d db=0 resp=%d lib-name=%s lib-ver=%s\n",
                         client.id, client.address, client.name, age / std::chrono::seconds(1),
                         static_cast<int>(client.protocol), client.library, client.library_version);
}

void ClientInfo(Call& call) {
  call.Reply([line = ClientLine(call.client)](Writer& out) { out.Text(line); });
}

void ClientList(Call& call) {
  call.Reply([&port = call.port](Writer& out) {
    std::string lines;
    for (const auto& [id, client] : port.clients) lines += ClientLine(*client);
    out.Text(lines);
  });
}

}  // namespace

std::vector<CommandSpec> ConnectionCommands() {
  using enum CommandSpec::Kind;
  return {
      {"auth", -2, kConnection, kNoKeys, Auth},
      {"client", -2, kFamily, kNoKeys, nullptr},
      {"client|getname", 2, kConnection, kNoKeys, ClientGetName},
      {"client|id", 2, kConnection, kNoKeys, ClientId},
      {"client|info", 2, kConnection, kNoKeys, ClientInfo},
      {"client|list", -2, kConnection, kNoKeys, ClientList},
      {"client|setinfo", 4, kConnection, kNoKeys, ClientSetInfo},
      {"client|setname", 3, kConnection, kNoKeys, ClientSetName},
      {"echo", 2, kConnection, kNoKeys, Echo},
      {"hello", -1, kConnection, kNoKeys, Hello},
      {"ping", -1, kConnection, kNoKeys, Ping},
      {"quit", -1, kControl, kNoKeys, Quit},
      {"select", 2, kConnection, kNoKeys, Select},
  };
}

}  // namespace rung::service::resp

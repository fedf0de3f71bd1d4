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

// Labels are set and read as replies are written, so that an aborted transaction sets none.
void SetLabel(Call& call, std::string_view what, std::string& target) {
  call.Reply([&target, label = ReadLabel(call, what)](Writer& out) {
    target = label;
    out.Simple("OK");
  });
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

// The secret alone says who the client is, and a failure leaves it who it was. With no tokens, the
// user `default` takes any password, as in a Redis that has none.
void LogIn(Call& call, std::string_view user, std::string_view secret) {
  if (!call.Finish()) return;
  const Access& access = call.port.access;
  const Caller* caller = user == "default" ? &kAnonymous : nullptr;
  if (access.needs_token()) caller = access.Identify(secret);
  if (caller != nullptr) {
    call.replies.set_caller(call.client.caller = caller);
  } else {
    access.NoteRefusal(call.client.address, "no valid token");
    call.port.metrics.Count(absl::StatusCode::kUnauthenticated);
    call.Fail("WRONGPASS invalid username-password pair or user is disabled.");
  }
}

// For a command that takes effect as it is read, which is before it is known whether EXEC goes
// ahead.
void FailInTransaction(Call& call) {
  if (call.replies.in_transaction()) call.Fail("ERR AUTH and HELLO inside MULTI are not allowed");
}

void Auth(Call& call) {
  FailInTransaction(call);
  if (call.remaining() == 1 && !call.port.access.needs_token()) call.Fail(kNoPassword);
  const std::string_view user = call.remaining() == 2 ? call.Word() : "default";
  LogIn(call, user, call.Word());
  call.ReplyOk();
}

void WriteGreeting(Writer& out, int64_t client_id, const Port& port) {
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
  field("role").Bulk(port.AsReplica() ? "replica" : "master");
  field("modules").Array(0);
}

void Hello(Call& call) {
  FailInTransaction(call);
  auto version = static_cast<int64_t>(call.client.protocol);
  if (call.more()) version = call.Integer("ERR Protocol version is not an integer or out of range");
  if (version != 2 && version != 3) call.Fail("NOPROTO unsupported protocol version");
  std::optional<std::string_view> name;
  std::string_view user;
  std::optional<std::string_view> secret;
  while (call.more()) {
    if (call.Option("SETNAME", 1)) {
      name = ReadLabel(call, "Client names");
    } else if (call.Option("AUTH", 2)) {
      user = call.Word();
      secret = call.Word();
    } else {
      call.Fail(absl::StrFormat("ERR Syntax error in HELLO option '%.128s'", call.Word()));
    }
  }
  if (secret) LogIn(call, user, *secret);
  if (call.client.caller == nullptr) {
    call.Fail("NOAUTH HELLO needs a token here; send HELLO <version> AUTH default <secret>");
  }
  if (call.Finish()) call.client.protocol = static_cast<Protocol>(version);
  call.Reply([&client = call.client, &port = call.port, name](Writer& out) {
    if (name) client.name = *name;
    WriteGreeting(out, client.id, port);
  });
}

void ClientId(Call& call) {
  call.Reply([id = call.client.id](Writer& out) { out.Integer(id); });
}

void ClientGetName(Call& call) {
  call.Reply(
      [&name = call.client.name](Writer& out) { name.empty() ? out.Null() : out.Bulk(name); });
}

void ClientSetName(Call& call) { SetLabel(call, "Client names", call.client.name); }

void ClientSetInfo(Call& call) {
  if (call.Option("LIB-NAME")) return SetLabel(call, "lib-name", call.client.library);
  if (call.Option("LIB-VER")) return SetLabel(call, "lib-ver", call.client.library_version);
  call.Refuse(absl::StrFormat("ERR Unrecognized option '%.128s'", call.Word()));
}

// redis-py requires each of the numbers. Those that are zero count things that Rung does not have.
std::string ClientLine(const Client& client) {
  const auto seconds_since = [now = std::chrono::steady_clock::now()](auto time) {
    return (now - time) / std::chrono::seconds(1);
  };
  const int64_t queued = client.transaction ? static_cast<int64_t>(client.transaction->size()) : -1;
  return absl::StrFormat(
      "id=%d addr=%s name=%s age=%d idle=%d db=0 sub=0 psub=0 ssub=0 multi=%d qbuf=%d qbuf-free=0 "
      "argv-mem=0 obl=0 oll=0 omem=%d tot-mem=%d resp=%d lib-name=%s lib-ver=%s\n",
      client.id, client.address, client.name, seconds_since(client.since),
      seconds_since(client.last_command), queued, client.input_bytes, client.output_bytes,
      client.input_bytes + client.output_bytes, static_cast<int>(client.protocol), client.library,
      client.library_version);
}

void ClientInfo(Call& call) {
  call.Reply([&client = call.client](Writer& out) { out.Text(ClientLine(client)); });
}

// Only an admin of the whole server sees the connections of other tokens.
void ClientList(Call& call) {
  call.Reply([&port = call.port, caller = call.client.caller](Writer& out) {
    std::string lines;
    for (const auto& [id, client] : port.clients) {
      if (caller->grant.unlimited() || client->caller == caller) lines += ClientLine(*client);
    }
    out.Text(lines);
  });
}

}  // namespace

std::vector<CommandSpec> ConnectionCommands() {
  using enum CommandSpec::Kind;
  return {
      {"auth", -2, kConnection, kNoKeys, Auth, /*before_auth=*/true},
      {"client", -2, kFamily, kNoKeys, nullptr},
      {"client|getname", 2, kConnection, kNoKeys, ClientGetName},
      {"client|id", 2, kConnection, kNoKeys, ClientId},
      {"client|info", 2, kConnection, kNoKeys, ClientInfo},
      {"client|list", -2, kConnection, kNoKeys, ClientList},
      {"client|setinfo", 4, kConnection, kNoKeys, ClientSetInfo},
      {"client|setname", 3, kConnection, kNoKeys, ClientSetName},
      {"echo", 2, kConnection, kNoKeys, Echo},
      {"hello", -1, kConnection, kNoKeys, Hello, /*before_auth=*/true},
      {"ping", -1, kConnection, kNoKeys, Ping},
      {"quit", -1, kControl, kNoKeys, Quit, /*before_auth=*/true},
      {"select", 2, kConnection, kNoKeys, Select},
  };
}

}  // namespace rung::service::resp

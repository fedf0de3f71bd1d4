// MULTI, EXEC and WATCH.
//
// What is watched changes only through commands that the engine runs, so WATCH, MULTI and EXEC keep
// their order when they arrive together, and share a commit.
#include "service/resp/commands/transactions.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "service/resp/commands/table.h"
#include "service/resp/protocol/parser.h"

namespace rung::service::resp {
namespace {

constexpr size_t kMaxTransactionCommands = 250'000;
constexpr size_t kMaxTransactionBytes = 32 << 20;
constexpr size_t kMaxWatchedKeys = 10'000;

struct WatchKeys {
  static constexpr CommandInfo kInfo{"WatchKeys", Role::kRead, Growth::kNone};
  using Result = bool;

  void ForEachKey(KeyVisitor visit) const {
    for (const std::string_view key : keys) visit("keys", key);
  }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const {
    RUNG_RETURN_IF_ERROR(
        CheckCount("the list of watched keys", watched->size() + keys.size(), kMaxWatchedKeys));
    for (const std::string_view key : keys) {
      watched->try_emplace(std::string(key), keyspace.VersionOf(key));
    }
    return true;
  }

  std::span<const std::string_view> keys;
  WatchedKeys* watched;
};

// The result is whether every watched key was still as it had been.
struct EndWatch {
  static constexpr CommandInfo kInfo{"EndWatch", Role::kRead, Growth::kNone};
  using Result = bool;

  // It looks only at the keys that WatchKeys named.
  void ForEachKey(KeyVisitor /*visit*/) const {}
  absl::StatusOr<Result> Run(Keyspace& keyspace) const {
    const WatchedKeys keys = std::exchange(*watched, {});
    RUNG_RETURN_IF_ERROR(veto);
    return std::all_of(keys.begin(), keys.end(), [&](const auto& key) {
      return keyspace.VersionOf(key.first) == key.second;
    });
  }

  WatchedKeys* watched;
  absl::Status veto;  // Why a command of the transaction was refused, if one was.
};

void Watch(Call& call) {
  if (call.client.transaction) call.Fail("ERR WATCH inside MULTI is not allowed");
  call.Run(WatchKeys{call.Rest(), &call.client.watched}, kAsOk);
}

void Unwatch(Call& call) { call.Run(EndWatch{&call.client.watched}, kAsOk); }

void Multi(Call& call) {
  if (call.client.transaction) return call.Refuse("ERR MULTI calls can not be nested");
  call.client.transaction.emplace();
  call.ReplyOk();
}

void Discard(Call& call) {
  if (!call.client.transaction) return call.Refuse("ERR DISCARD without MULTI");
  call.client.transaction.reset();
  Unwatch(call);
}

void DispatchAll(std::string_view commands, const Context& context) {
  std::span<char> rest = context.replies.Allocate<char>(commands.size());
  std::copy(commands.begin(), commands.end(), rest.begin());
  std::vector<std::string_view> words;
  while (!rest.empty()) {
    rest = rest.subspan(Parser().Parse(rest, words).value());
    Dispatch(words, context);
  }
}

void Exec(Call& call) {
  if (!call.client.transaction) return call.Refuse("ERR EXEC without MULTI");
  const Transaction transaction = *std::exchange(call.client.transaction, std::nullopt);
  const EndWatch end_watch{&call.client.watched};
  if (transaction.spoiled) {
    return call.Run(end_watch, [](Writer& out, bool /*unchanged*/) {
      out.Error("EXECABORT Transaction discarded because of previous errors.");
    });
  }
  const auto header = [size = transaction.size](Writer& out, bool unchanged) {
    unchanged ? out.Array(size) : out.NullArray();
  };
  auto& exec = call.replies.Add(call.client.protocol, end_watch, header);
  call.replies.BeginTransaction(exec.result, exec.command.veto);
  DispatchAll(transaction.commands, call);
  call.replies.EndTransaction();
}

}  // namespace

void Enqueue(std::span<const std::string_view> words, const Context& context) {
  Transaction& transaction = *context.client.transaction;
  if (!transaction.spoiled) {
    Writer queue(transaction.commands, Protocol::kResp2);
    queue.Array(words.size());
    for (const std::string_view word : words) queue.Bulk(word);
    ++transaction.size;
  }

  Call call({}, {}, context);
  if (transaction.size > kMaxTransactionCommands ||
      transaction.commands.size() > kMaxTransactionBytes) {
    transaction = {.spoiled = true};
    call.Fail(absl::StrFormat("ERR a transaction may hold %d commands and %s; split it",
                              kMaxTransactionCommands, FormatBytes(kMaxTransactionBytes)));
  }
  call.Reply([](Writer& out) { out.Simple("QUEUED"); });
}

void AbortMalformedExec(const Context& context) {
  context.client.transaction.reset();
  Call({}, {}, context).Run(EndWatch{&context.client.watched}, [](Writer& out, bool /*unchanged*/) {
    out.Error(
        "EXECABORT Transaction discarded because of: wrong number of arguments for 'exec' command");
  });
}

std::vector<CommandSpec> TransactionCommands() {
  using enum CommandSpec::Kind;
  return {
      {"discard", 1, kControl, kNoKeys, Discard}, {"exec", 1, kControl, kNoKeys, Exec},
      {"multi", 1, kControl, kNoKeys, Multi},     {"unwatch", 1, kConnection, kNoKeys, Unwatch},
      {"watch", -2, kControl, kAllKeys, Watch},
  };
}

}  // namespace rung::service::resp

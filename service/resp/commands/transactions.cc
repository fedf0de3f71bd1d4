// MULTI, EXEC and WATCH.
#include "service/resp/commands/transactions.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "service/engine/transaction.h"
#include "service/resp/commands/table.h"

namespace rung::service::resp {
namespace {

constexpr size_t kMaxTransactionCommands = 250'000;
constexpr size_t kMaxTransactionBytes = 32 << 20;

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

void DispatchAll(const QueuedCommands& queued, const Context& context) {
  char* text = context.replies.Allocate<char>(queued.text.size()).data();
  queued.text.copy(text, queued.text.size());
  auto word_size = queued.word_sizes.begin();
  std::vector<std::string_view> words;
  for (const uint32_t count : queued.word_counts) {
    words.clear();
    for (; words.size() < count; text += *word_size++) words.emplace_back(text, *word_size);
    Dispatch(words, context);
  }
}

void Exec(Call& call) {
  if (!call.client.transaction) return call.Refuse("ERR EXEC without MULTI");
  const QueuedCommands queued = *std::exchange(call.client.transaction, std::nullopt);
  if (queued.spoiled) {
    return call.Run(EndWatch{&call.client.watched}, [](Writer& out, bool /*unchanged*/) {
      out.Error("EXECABORT Transaction discarded because of previous errors.");
    });
  }
  const auto header = [size = queued.size()](Writer& out, bool unchanged) {
    unchanged ? out.Array(size) : out.NullArray();
  };
  call.replies.BeginTransaction(call.client.protocol, call.client.watched, header);
  DispatchAll(queued, call);
  call.replies.EndTransaction();
}

}  // namespace

void Enqueue(std::span<const std::string_view> words, const Context& context) {
  QueuedCommands& queued = *context.client.transaction;
  if (!queued.spoiled) {
    queued.word_counts.push_back(words.size());
    for (const std::string_view word : words) {
      queued.text += word;
      queued.word_sizes.push_back(word.size());
    }
  }

  Call call({}, {}, context);
  if (queued.size() > kMaxTransactionCommands || queued.bytes() > kMaxTransactionBytes) {
    queued = {.spoiled = true};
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

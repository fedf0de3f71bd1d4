#include "service/resp/commands/table.h"

#include <algorithm>
#include <array>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "service/resp/commands/transactions.h"

namespace rung::service::resp {
namespace {

constexpr size_t kLongestName = 32;
// How much of a client's text an error quotes.
constexpr size_t kQuotedBytes = 128;

std::string UnknownCommand(std::span<const std::string_view> words) {
  std::string quoted;
  for (const std::string_view word : words.subspan(1)) {
    if (quoted.size() >= kQuotedBytes) break;
    absl::StrAppendFormat(&quoted, "'%s' ", word.substr(0, kQuotedBytes - quoted.size()));
  }
  return absl::StrFormat("ERR unknown command '%s', with args beginning with: %s",
                         words[0].substr(0, kQuotedBytes), quoted);
}

void RefuseCommand(std::string_view error, const Context& context) {
  if (context.client.transaction) context.client.transaction->spoiled = true;
  Call({}, {}, context).Refuse(error);
}

bool HasArity(const CommandSpec& spec, int words) {
  return spec.arity >= 0 ? words == spec.arity : words >= -spec.arity;
}

}  // namespace

std::span<const CommandSpec> AllCommands() {
  static const std::vector<CommandSpec> kAll = [] {
    std::vector<CommandSpec> all;
    for (const auto& part :
         {SetCommands(), SortedSetCommands(), RangeCommands(), PopCommands(), CombineCommands(),
          KeyCommands(), TransactionCommands(), ConnectionCommands(), ServerCommands()}) {
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  }();
  return kAll;
}

const CommandSpec* FindCommand(std::string_view name) {
  static const auto kByName = [] {
    absl::flat_hash_map<std::string_view, const CommandSpec*> by_name;
    for (const CommandSpec& spec : AllCommands()) by_name[spec.name] = &spec;
    return by_name;
  }();
  if (name.size() > kLongestName) return nullptr;
  std::array<char, kLongestName> lower;
  std::transform(name.begin(), name.end(), lower.begin(), absl::ascii_tolower);
  const auto found = kByName.find(std::string_view(lower.data(), name.size()));
  return found == kByName.end() ? nullptr : found->second;
}

void Dispatch(std::span<const std::string_view> words, const Context& context) {
  const CommandSpec* spec = FindCommand(words[0]);
  if (spec == nullptr) return RefuseCommand(UnknownCommand(words), context);

  size_t name_words = 1;
  if (words.size() > 1 && spec->kind == CommandSpec::kFamily) {
    const std::string_view parent = spec->name;
    const std::string_view child = words[name_words++].substr(0, kQuotedBytes);
    spec = FindCommand(absl::StrFormat("%s|%s", parent, child));
    if (spec == nullptr) {
      return RefuseCommand(
          absl::StrFormat("ERR unknown subcommand '%s'. Rung has no such form of '%s'.", child,
                          parent),
          context);
    }
  }
  if (context.client.caller == nullptr && !spec->before_auth) {
    context.port.metrics.Count(absl::StatusCode::kUnauthenticated);
    return RefuseCommand("NOAUTH Authentication required.", context);
  }
  if (!HasArity(*spec, words.size())) {
    return spec->name == "exec" ? AbortMalformedExec(context)
                                : RefuseCommand(WrongArity(spec->name), context);
  }

  if (context.client.transaction && spec->kind != CommandSpec::kControl) {
    return Enqueue(words, context);
  }
  ++context.port.total_commands;
  Call call(spec->name, words.subspan(name_words), context);
  spec->handle(call);
}

std::string WrongArity(std::string_view name) {
  return absl::StrFormat("ERR wrong number of arguments for '%s' command", name);
}

}  // namespace rung::service::resp

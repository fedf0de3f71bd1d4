// Every command that the Redis port answers.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "service/resp/commands/call.h"

namespace rung::service::resp {

// The release whose behaviour the commands follow. Clients choose features by it.
inline constexpr std::string_view kRedisVersion = "8.8.0";

struct CommandSpec {
  enum Kind : uint8_t {
    kRead,
    kWrite,
    kConnection,
    kControl,  // Runs at once, even after MULTI.
    kFamily,   // Its second word names a subcommand.
  };
  // Which words are keys, for COMMAND. A negative position counts from the end.
  struct Keys {
    int first = 0;
    int last = 0;
    bool counted = false;  // Others follow a count of them.
  };

  std::string_view name;  // In lower case. A subcommand is "client|id".
  int arity;              // How many words it has, with its name. Negative: at least that many.
  Kind kind;
  Keys keys;
  void (*handle)(Call&);     // Null for a family whose name means nothing alone.
  bool before_auth = false;  // Whether it is answered without a token.
};

inline constexpr CommandSpec::Keys kNoKeys{};
inline constexpr CommandSpec::Keys kOneKey{1, 1};
inline constexpr CommandSpec::Keys kTwoKeys{1, 2};
inline constexpr CommandSpec::Keys kAllKeys{1, -1};
inline constexpr CommandSpec::Keys kCountedKeys{0, 0, true};

// The table has a part for each subject.
std::vector<CommandSpec> SetCommands();
std::vector<CommandSpec> SortedSetCommands();
std::vector<CommandSpec> RangeCommands();
std::vector<CommandSpec> PopCommands();
std::vector<CommandSpec> CombineCommands();
std::vector<CommandSpec> KeyCommands();
std::vector<CommandSpec> TransactionCommands();
std::vector<CommandSpec> ConnectionCommands();
std::vector<CommandSpec> ServerCommands();

std::span<const CommandSpec> AllCommands();
// Whatever the name's case. Null if there is none.
const CommandSpec* FindCommand(std::string_view name);

// Adds the reply to a command of at least one word to the context's reply queue.
void Dispatch(std::span<const std::string_view> words, const Context& context);

// Redis's error for too few or too many arguments.
std::string WrongArity(std::string_view name);

}  // namespace rung::service::resp

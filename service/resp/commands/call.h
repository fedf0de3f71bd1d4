// One Redis command on its way into the reply queue.
//
// A handler reads the arguments, and then calls Reply, Run or Block once. If the arguments had a
// mistake, each of those gives the error instead. Replies are written later, so their functions
// capture by value; words stay valid until then.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "service/resp/commands/arguments.h"
#include "service/resp/session/client.h"
#include "service/resp/session/reply_queue.h"

namespace rung::service::resp {

struct Context {
  Port& port;
  Client& client;
  ReplyQueue& replies;
};

class Call : public Arguments, public Context {
 public:
  Call(std::string_view name, std::span<const std::string_view> arguments, const Context& context)
      : Arguments(arguments), Context(context), name_(name) {}

  std::string_view name() const { return name_; }

  // The next words, in a list that lasts until the reply is written.
  std::span<const std::string_view> List(size_t count) {
    const std::span<const std::string_view> words = Words(count);
    const std::span<std::string_view> list = replies.Allocate<std::string_view>(words.size());
    std::copy(words.begin(), words.end(), list.begin());
    return list;
  }
  std::span<const std::string_view> Rest() { return List(remaining()); }

  template <typename Write>
  void Reply(Write write) {
    if (Accept()) replies.Add(client.protocol, std::move(write));
  }
  void ReplyOk() {
    Reply([](Writer& out) { out.Simple("OK"); });
  }
  void Refuse(std::string_view error) {
    Fail(error);
    Accept();
  }

  template <Command C, typename Write>
  void Run(C command, Write write) {
    Block(Duration::zero(), std::move(command), std::move(write));
  }
  // In a transaction, it does not wait.
  template <Command C, typename Write>
  void Block(Duration wait, C command, Write write) {
    if (!Accept()) return;
    ReplyQueue::Step& step = replies.Add(client.protocol, std::move(command), std::move(write));
    if (!replies.in_transaction()) step.wait = wait;
  }

 private:
  bool Accept() {
    if (Finish()) return true;
    replies.Add(client.protocol, [error = error()](Writer& out) { out.Error(error); });
    return false;
  }

  std::string_view name_;
};

// The commonest replies.
inline constexpr auto kAsInteger = [](Writer& out, int64_t result) { out.Integer(result); };
inline constexpr auto kAsOk = [](Writer& out, const auto& /*result*/) { out.Simple("OK"); };

}  // namespace rung::service::resp

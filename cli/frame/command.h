// What it takes to add a command. A command is a struct that holds its arguments:
//
//   struct RankCommand {
//     v1::RankRequest request;
//
//     void Declare(CLI::App& command) {
//       AddName(command, "BOARD", *request.mutable_board(), "The board");
//     }
//     void Run(const Connection& server, const Output& output) {
//       const auto reply = server.Call(request);
//       output.Show(reply, EntryTable(reply.entry()));
//     }
//   };
//
//   commands.Add<RankCommand>("rank", "Show a member's rank");
//
// Run throws a Failure to give up. Each subject adds its commands from a function in main.cc's
// list.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "cli/frame/connection.h"
#include "cli/frame/options.h"
#include "cli/frame/output.h"
#include "cli/text/failure.h"

namespace rung::cli {

class Commands {
 public:
  using Action = std::function<void(const Connection&, const Output&)>;

  // Commands are added to `parent`, and listed in its help under `heading`. Parsing the command
  // line stores the one that was asked for in `chosen`.
  Commands(CLI::App& parent, std::string heading, Action& chosen)
      : parent_(parent), heading_(std::move(heading)), chosen_(chosen) {}

  template <typename Command>
  void Add(const std::string& name, const std::string& summary) {
    auto command = std::make_shared<Command>();
    CLI::App& app = *parent_.add_subcommand(name, summary)->group(heading_);
    command->Declare(app);
    app.callback(
        [command, &chosen = chosen_] { chosen = std::bind_front(&Command::Run, command); });
  }

  // A family of commands under one word, such as `rung board create` and `rung board delete`.
  Commands Family(const std::string& name, const std::string& summary) {
    CLI::App& app = *parent_.add_subcommand(name, summary)->group(heading_);
    return {app, "Commands", chosen_};
  }

 private:
  CLI::App& parent_;
  std::string heading_;
  Action& chosen_;
};

}  // namespace rung::cli

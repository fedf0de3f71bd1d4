#include "cli/frame/program.h"

#include <iostream>

#include "absl/strings/str_format.h"
#include "cli/frame/command.h"

namespace rung::cli {
namespace {

struct GlobalOptions {
  std::string server = "127.0.0.1:7400";
  std::optional<google::protobuf::Duration> timeout = ParseDuration("30s");
  bool json = false;

  void Declare(CLI::App& app) {
    app.set_version_flag("--version", "rung " RUNG_VERSION, "Print the version and exit");
    app.add_option("--server", server, "The address of rungd")
        ->type_name("HOST:PORT")
        ->envname("RUNG_SERVER")
        ->capture_default_str();
    AddDuration(app, "--timeout", timeout, "How long to wait for each reply")
        ->default_str(FormatDuration(*timeout));
    app.add_flag("--json", json, "Print JSON, one object a line");
  }
};

// The words of the command as far as they were understood, such as "rung board".
std::string CommandPath(const CLI::App& app) {
  const auto inner = app.get_subcommands();
  return inner.empty() ? app.get_name() : app.get_name() + " " + CommandPath(*inner.front());
}

Failure UsageFailure(const CLI::App& app, const std::string& problem) {
  return Failure(absl::StrFormat("%s. See `%s --help`.", problem, CommandPath(app)),
                 ExitCode::kUsage);
}

ExitCode ParseAndRun(int argc, char** argv, std::initializer_list<Subject> subjects) {
  CLI::App app("The command line of Rung: leaderboards and delayed tasks.", "rung");
  // Commands inherit these. Global options may follow the command, and a board may be named "top".
  app.fallthrough()->require_subcommand(0, 1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.get_formatter()->label("Positionals", "Arguments");

  GlobalOptions options;
  options.Declare(app);
  Commands::Action chosen;
  for (const Subject& subject : subjects) {
    Commands commands(app, subject.heading, chosen);
    subject.add_commands(commands);
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {  // --help or --version
    app.exit(request);
    return ExitCode::kOk;
  } catch (const CLI::ParseError& error) {
    throw UsageFailure(app, error.what());
  }
  if (!chosen) {
    std::cerr << app.help();
    return ExitCode::kUsage;
  }
  chosen(Connection({options.server, *options.timeout}), Output(options.json));
  return ExitCode::kOk;
}

}  // namespace

int RunProgram(int argc, char** argv, std::initializer_list<Subject> subjects) {
  try {
    return static_cast<int>(ParseAndRun(argc, argv, subjects));
  } catch (const Failure& failure) {
    Output::Warn(failure.what());
    return static_cast<int>(failure.code());
  }
}

}  // namespace rung::cli

#include "cli/frame/program.h"

#include <iostream>

#include "absl/strings/str_format.h"
#include "cli/credentials/credentials.h"
#include "cli/frame/command.h"

namespace rung::cli {
namespace {

struct GlobalOptions {
  ClientOptions client;
  google::protobuf::Duration timeout = ParseDuration("30s");
  bool json = false;

  void Declare(CLI::App& app) {
    app.set_version_flag("--version", "rung " RUNG_VERSION, "Print the version and exit");
    AddParsed(app, "--server", "HOST:PORT", "The address of rungd",
              [this](const std::string& text) {
                const absl::Status status = CheckAddress(text);
                if (!status.ok()) throw Failure(std::string(status.message()));
                client.addresses = {text};
              })
        ->envname("RUNG_SERVER")
        ->default_str(client.addresses.front());
    AddParsed(app, "--timeout", "DURATION", "How long to wait for each reply",
              [this](const std::string& text) {
                timeout = ParseDuration(text);
                if (timeout.seconds() <= 0 && timeout.nanos() <= 0)
                  throw Failure("it must be more than zero");
              })
        ->default_str(FormatDuration(timeout));
    app.add_flag("--json", json, "Print JSON, one object a line");
    app.add_flag("--replica", client.replica,
                 "Let a follower answer reads, which may be a little old");
    AddCredentialOptions(app, client);
  }
};

// CLI11's help, less its notes on what is required and what excludes what.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() {
    label("Positionals", "Arguments");
    label("SUBCOMMAND", "COMMAND");
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    const bool takes_value = option->nonpositional() && option->get_items_expected_max() > 0;
    return takes_value ? " " + option->get_type_name() : "";
  }

  std::string make_option_desc(const CLI::Option* option) const override {
    std::string text = option->get_description();
    if (!option->get_envname().empty()) text += ", also taken from " + option->get_envname();
    if (!option->get_default_str().empty()) text += " (default: " + option->get_default_str() + ")";
    return text;
  }
};

// The words of the command as far as they were understood, such as "rung board".
std::string CommandPath(const CLI::App& app) {
  const auto inner = app.get_subcommands();
  return inner.empty() ? app.get_name() : app.get_name() + " " + CommandPath(*inner.front());
}

// A word that was not understood is the likely cause of whatever else CLI11 complains of.
std::string UsageProblem(const CLI::App& app, const CLI::ParseError& error) {
  for (const std::string& word : app.remaining(/*recurse=*/true)) {
    if (word == "--") continue;
    if (!word.starts_with('-')) return absl::StrFormat("\"%s\" was not expected", word);
    return absl::StrFormat("there is no option %s. If that is a name, put -- before it", word);
  }
  return error.what();
}

ExitCode ParseAndRun(int argc, char** argv, std::initializer_list<Subject> subjects) {
  CLI::App app("The command line of Rung: leaderboards and delayed tasks.", "rung");
  // Commands inherit these. Global options may follow the command, and a board may be named "top".
  app.fallthrough()->require_subcommand(0, 1);
  app.formatter(std::make_shared<HelpFormatter>());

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
    throw Failure(
        absl::StrFormat("%s. See `%s --help`.", UsageProblem(app, error), CommandPath(app)),
        ExitCode::kUsage);
  }
  if (!chosen) {
    std::cerr << app.help();
    return ExitCode::kUsage;
  }
  chosen(Connection(options.client, options.timeout), Output(options.json));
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

#include "service/flags.h"

#include <CLI/CLI.hpp>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

namespace rung::service {
namespace {

// Makes --data-dir RUNG_DATA_DIR, and so on.
void AddEnvironmentNames(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr() || option == app.get_version_ptr()) continue;
    const std::string name = absl::StrReplaceAll(option->get_lnames().front(), {{"-", "_"}});
    option->envname("RUNG_" + absl::AsciiStrToUpper(name));
  }
}

}  // namespace

Flags ParseFlags(int argc, char** argv) {
  Flags flags;
  CLI::App app("The Rung server: leaderboards, delayed tasks, sets and sorted sets.", "rungd");
  app.set_version_flag("--version", "rungd " RUNG_VERSION);
  app.option_defaults()->always_capture_default();

  app.add_option("--listen", flags.listen, "Where to serve gRPC")->type_name("HOST:PORT");
  app.add_option("--metrics-listen", flags.metrics_listen, "Where to serve /metrics")
      ->type_name("IP:PORT");
  app.add_option("--zset-max-ziplist-entries", flags.ziplist.max_entries,
                 "The most members that a key may have and stay packed")
      ->check(CLI::Range(size_t{0}, ZiplistLimits::kMostEntries));
  app.add_option("--zset-max-ziplist-value", flags.ziplist.max_value_bytes,
                 "The longest member, in bytes, that a key may have and stay packed")
      ->check(CLI::Range(size_t{0}, ZiplistLimits::kMostValueBytes));

  AddEnvironmentNames(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::exit(app.exit(error) == 0 ? 0 : 2);
  }
  return flags;
}

}  // namespace rung::service

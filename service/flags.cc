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

void AddStorageFlags(CLI::App& app, Flags& flags) {
  const auto not_empty = [](const std::string& path) { return path.empty() ? "give a path" : ""; };
  CLI::Option* data_dir = app.add_option("--data-dir", flags.data_dir, "Where to keep the data")
                              ->type_name("FOLDER")
                              ->check(not_empty);
  app.add_flag("--in-memory", flags.in_memory, "Keep nothing on disk");
  app.callback([&flags, data_dir] {
    if (flags.in_memory && data_dir->count() > 0) {
      throw CLI::ValidationError("--in-memory keeps nothing, so it cannot go with --data-dir");
    }
  });
  app.add_option("--restore", flags.restore, "A backup to load into an empty store")
      ->type_name("FILE")
      ->check(not_empty);
  app.add_option("--checkpoint-min-bytes", flags.checkpoints.min_bytes,
                 "The least that is logged between checkpoints, such as 16MiB")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
      ->check(CLI::Range(uint64_t{1} << 10, uint64_t{1} << 40).description(""))
      ->type_name("SIZE");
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
  AddStorageFlags(app, flags);
  app.add_option("--resp-listen", flags.resp_listen, "Where to serve the Redis protocol, if at all")
      ->type_name("HOST:PORT");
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

#include "cli/import_redis/commands.h"

#include <google/protobuf/struct.pb.h>

#include <csignal>
#include <cstdlib>

#include "absl/strings/str_format.h"
#include "cli/frame/command.h"
#include "cli/import_redis/importer.h"

namespace rung::cli {
namespace {

void ShowImport(const RedisImporter::Totals& totals, const Output& output) {
  google::protobuf::Struct data;
  auto& fields = *data.mutable_fields();
  fields["sets"].set_number_value(totals.sets);
  fields["sorted_sets"].set_number_value(totals.sorted_sets);
  fields["members"].set_number_value(totals.members);
  fields["skipped"].set_number_value(totals.skipped);
  fields["pruned"].set_number_value(totals.pruned);

  std::string line = absl::StrFormat(
      "Imported %s and %s, with %s.", FormatCount(totals.sets, "set"),
      FormatCount(totals.sorted_sets, "sorted set"), FormatCount(totals.members, "member"));
  if (totals.skipped > 0) line += " Skipped " + FormatCount(totals.skipped, "key") + ".";
  if (totals.pruned > 0) line += " Pruned " + FormatCount(totals.pruned, "key") + ".";
  output.Show(data, line);
}

struct ImportRedisCommand {
  RedisUrl url;
  RedisImporter::Options options;
  bool prune = false;

  void Declare(CLI::App& command) {
    AddParsed(command, "URL", "", "redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]",
              [this](const std::string& text) { url = ParseRedisUrl(text); })
        ->required();
    AddText(command, "--match", options.pattern, "Only keys that match this glob, such as 'top:*'");
    CLI::Option* keep = command.add_flag("--keep-existing", options.keep_existing,
                                         "Skip keys that Rung has, instead of replacing them");
    command.add_flag("--prune", prune, "Also delete sets and sorted sets that Redis does not have")
        ->excludes(keep);
    command.footer("The password can be given in REDISCLI_AUTH instead. Redis is only read.");
  }

  void Run(const Connection& server, const Output& output) {
    if (options.pattern.empty()) throw Failure("--match is empty; give a glob", ExitCode::kUsage);
    if (const char* password = std::getenv("REDISCLI_AUTH"); password && url.password.empty()) {
      url.password = password;
    }
    std::signal(SIGPIPE, SIG_IGN);  // hiredis would die of it, without a word, if Redis went away.
    RedisSource redis(url);
    for (const std::string& number : redis.OtherDatabases()) {
      Output::Warn(absl::StrFormat("skipped database %s: to import it, end the URL with /%s",
                                   number, number));
    }
    RedisImporter importer(redis, server, options);
    importer.Import();
    if (prune) importer.Prune();
    ShowImport(importer.totals(), output);
  }
};

}  // namespace

void AddImportRedisCommands(Commands& commands) {
  commands.Add<ImportRedisCommand>("import-redis", "Copy the sets and sorted sets of a Redis");
}

}  // namespace rung::cli

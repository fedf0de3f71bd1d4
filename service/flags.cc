#include "service/flags.h"

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "service/net/address.h"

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

CLI::Option* AddPath(CLI::App& app, const char* name, std::string& path, const char* help) {
  return app.add_option(name, path, help)->type_name("FILE")->check([](const std::string& given) {
    return given.empty() ? "give a path" : "";
  });
}

void AddSize(CLI::App& app, const char* name, uint64_t& bytes, const char* least,
             const char* help) {
  const CLI::Validator to_bytes = CLI::AsSizeValue(/*kb_is_1000=*/true).description("");
  std::string least_bytes = least;
  to_bytes(least_bytes);
  app.add_option(name, bytes, help)
      ->transform(to_bytes)
      ->check(CLI::Range(std::stoull(least_bytes), 1ULL << 50).description(""))
      ->type_name("SIZE");
}

void AddDuration(CLI::App& app, const char* name, Duration& span, Duration least, Duration most,
                 const char* help) {
  const auto text = [](Duration value) { return absl::FormatDuration(absl::FromChrono(value)); };
  const auto parse = [=, &span](const std::string& given) {
    absl::Duration parsed;
    const bool readable = absl::ParseDuration(given, &parsed);
    span = absl::ToChronoMicroseconds(parsed);
    if (readable && span >= least && span <= most) return;
    throw CLI::ValidationError(
        name, "give a time from " + text(least) + " to " + text(most) + ", such as 90s, 10m or 6h");
  };
  app.add_option_function<std::string>(name, parse, help)
      ->type_name("DURATION")
      ->default_str(text(span));
}

template <typename T>
void AddChoice(CLI::App& app, const char* name, T& choice, std::map<std::string, T> choices,
               const char* help) {
  const auto choose = [&choice, choices](const std::string& word) { choice = choices.at(word); };
  app.add_option_function<std::string>(name, choose, help)->check(CLI::IsMember(choices));
}

void AddAccessFlags(CLI::App& app, Flags& flags) {
  AccessFiles& files = flags.access;
  AddPath(app, "--token-file", files.tokens, "Require a token; lines of NAME ROLE SECRET [PREFIX]");
  CLI::Option* cert = AddPath(app, "--tls-cert", files.tls_cert, "Serve TLS with this PEM chain");
  cert->needs(AddPath(app, "--tls-key", files.tls_key, "Its private key")->needs(cert));
  AddPath(app, "--tls-client-ca", files.tls_client_ca, "Require client certificates from this CA")
      ->needs(cert);
  app.add_flag("--insecure", flags.insecure, "Let anyone in, even from other machines");
}

void AddHttpFlags(CLI::App& app, Flags& flags) {
  app.add_option("--http-listen", flags.http_listen,
                 "Where to serve the console and the HTTP API, if at all")
      ->type_name("HOST:PORT");
  app.add_option(
         "--http-hosts", flags.http_hosts,
         "The names by which HTTP reaches this server, if it has no tokens or is behind a proxy")
      ->type_name("NAME,...")
      ->default_str("")
      ->delimiter(',')
      ->check([](const std::string& name) {
        return name.find_first_of("/* ") == std::string::npos
                   ? ""
                   : "give whole names with no scheme, such as rung.example.com";
      });
}

void AddLimitFlags(CLI::App& app, Limits& limits) {
  AddSize(app, "--max-memory", limits.memory, "32MiB",
          "Stop the data growing at this, such as 2GiB; by default up to 75% of what there is");
  const auto add_count = [&](const char* name, size_t& count, const std::string& what) {
    app.add_option(name, count, "The most " + what + "; by default it follows --max-memory")
        ->check(CLI::Range(1, 10'000'000).description(""));
  };
  add_count("--max-connections", limits.connections, "connections to each port");
  add_count("--max-streams", limits.streams, "open streams");
  add_count("--max-waiters", limits.waiters, "requests that wait for a key");
}

void AddLogFlags(CLI::App& app, Flags& flags) {
  using enum LogLevel;
  AddChoice(app, "--log-format", flags.log_format,
            {{"text", LogFormat::kText}, {"json", LogFormat::kJson}}, "By default text");
  AddChoice(app, "--log-level", flags.log_level,
            {{"debug", kDebug}, {"info", kInfo}, {"warn", kWarn}, {"error", kError}},
            "The least that is logged; by default info");
  Duration& slow = flags.limits.slow_request;
  app.add_option_function<uint32_t>(
         "--slow-request-ms", [&slow](uint32_t ms) { slow = std::chrono::milliseconds(ms); },
         "Log a request that takes this long; 0 for none")
      ->default_str(std::to_string(slow / std::chrono::milliseconds(1)));
}

void AddStorageFlags(CLI::App& app, Flags& flags) {
  AddPath(app, "--data-dir", flags.data_dir, "Where to keep the data")->type_name("FOLDER");
  app.add_flag("--in-memory", flags.in_memory, "Keep nothing on disk");
  AddPath(app, "--restore", flags.restore, "A backup to load into an empty store");
  AddSize(app, "--checkpoint-min-bytes", flags.checkpoints.min_bytes, "1KiB",
          "The least that is logged between checkpoints, such as 16MiB");
  AddDuration(app, "--history", flags.history.length, Duration::zero(), std::chrono::days(90),
              "How far back a key can be restored; 0 for not at all");
  AddSize(app, "--history-max-bytes", flags.history.max_bytes, "0",
          "The most log that is kept for that, such as 1GiB");
}

void AddClusterFlags(CLI::App& app, Flags& flags) {
  CLI::Option* postgres = app.add_option("--postgres", flags.postgres.connection,
                                         "Be one node of a cluster, whose log is in this database")
                              ->type_name("CONNINFO");
  app.add_option("--advertise", flags.advertise,
                 "Where other nodes reach this one's gRPC port; by default --listen")
      ->type_name("HOST:PORT")
      ->needs(postgres);
  app.add_flag("--postgres-allow-data-loss", flags.postgres.allow_data_loss,
               "Accept a database that can lose commits when it crashes or fails over");
  AddPath(app, "--tls-peer-ca", flags.access.tls_peer_ca,
          "With --tls-cert, the CA that vouches for the other nodes")
      ->needs(postgres, app.get_option("--tls-cert"));
  app.add_option("--tls-peer-name", flags.access.tls_peer_name,
                 "The name in their certificates, if it is not the host that each advertises")
      ->type_name("NAME")
      ->needs("--tls-peer-ca");
}

void CheckStorageFlags(const CLI::App& app, const Flags& flags) {
  const bool folder_given = app.count("--data-dir") > 0;
  if (flags.in_memory && folder_given) {
    throw CLI::ValidationError("--in-memory keeps nothing, so it cannot go with --data-dir");
  }
  if (app.count("--postgres") == 0) return;
  if (!flags.clustered()) throw CLI::ValidationError("--postgres needs a connection string");
  if (flags.in_memory || folder_given) {
    throw CLI::ValidationError(
        "--postgres keeps the data in the database, so it cannot go with --data-dir or "
        "--in-memory");
  }
  if (!flags.access.tls_cert.empty() && flags.access.tls_peer_ca.empty()) {
    throw CLI::ValidationError(
        "nodes call each other, so --tls-cert with --postgres needs --tls-peer-ca");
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
  AddStorageFlags(app, flags);
  app.add_option("--resp-listen", flags.resp_listen, "Where to serve the Redis protocol, if at all")
      ->type_name("HOST:PORT");
  app.add_option("--zset-max-ziplist-entries", flags.ziplist.max_entries,
                 "The most members that a key may have and stay packed")
      ->check(CLI::Range(size_t{0}, ZiplistLimits::kMostEntries));
  app.add_option("--zset-max-ziplist-value", flags.ziplist.max_value_bytes,
                 "The longest member, in bytes, that a key may have and stay packed")
      ->check(CLI::Range(size_t{0}, ZiplistLimits::kMostValueBytes));
  AddDuration(app, "--request-id-ttl", flags.request_id_ttl, std::chrono::seconds(1),
              Receipts::kMaxLifetime, "How long a repeat of a request id gets the first reply");
  AddHttpFlags(app, flags);
  AddAccessFlags(app, flags);
  AddClusterFlags(app, flags);
  AddLogFlags(app, flags);
  app.option_defaults()->always_capture_default(false);
  AddLimitFlags(app, flags.limits);

  AddEnvironmentNames(app);
  try {
    app.parse(argc, argv);
    CheckStorageFlags(app, flags);
  } catch (const CLI::ExtrasError& error) {
    // Its message lists them, and they may be the rest of a connection string.
    const CLI::ValidationError discreet(
        "some arguments were not expected; check their spelling, and put quotes around the value "
        "of --postgres");
    app.count("--postgres") > 0 ? app.exit(discreet) : app.exit(error);
    std::exit(2);
  } catch (const CLI::ParseError& error) {
    std::exit(app.exit(error) == 0 ? 0 : 2);
  }
  if (flags.advertise.empty()) flags.advertise = flags.listen;
  flags.access.advertised_host = HostOf(flags.advertise);
  return flags;
}

}  // namespace rung::service

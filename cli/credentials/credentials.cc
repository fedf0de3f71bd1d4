#include "cli/credentials/credentials.h"

#include <grpc/support/log.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"

namespace rung::cli {
namespace {

constexpr char kGroup[] = "Access";
constexpr std::streamsize kMostCredentialBytes = 4 << 20;

std::string ReadCredential(const std::string& option, const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(kMostCredentialBytes, '\0');
  if (!file || file.read(text.data(), kMostCredentialBytes).bad()) {
    throw CLI::ValidationError(option, absl::StrFormat("cannot read %s: %s", path,
                                                       std::generic_category().message(errno)));
  }
  return text.substr(0, file.gcount());
}

std::string SecretIn(const std::string& source, const std::string& text) {
  std::string secret(absl::StripAsciiWhitespace(absl::StripPrefix(text, "\xEF\xBB\xBF")));
  if (secret.empty() || !std::ranges::all_of(secret, absl::ascii_isgraph)) {
    throw CLI::ValidationError(source + " must hold one secret, without its name or role");
  }
  return secret;
}

TlsOptions& UseTls(ClientOptions& options) {
  // A call's error says why a handshake failed; gRPC would also print it at each attempt.
  gpr_set_log_function([](gpr_log_func_args* /*event*/) {});
  return options.tls ? *options.tls : options.tls.emplace();
}

}  // namespace

// The variables are not named as rungd's are, because both programs may run in one container.
void AddCredentialOptions(CLI::App& app, ClientOptions& options) {
  const auto add_text = [&](const char* name, const char* type, const char* help, auto take) {
    return app.add_option_function<std::string>(name, take, help)->type_name(type)->group(kGroup);
  };
  const auto add_pem = [&](const char* name, std::string TlsOptions::*field, const char* help) {
    return add_text(name, "FILE", help, [&options, name, field](const std::string& path) {
      const std::string& pem = UseTls(options).*field = ReadCredential(name, path);
      if (pem.find("-----BEGIN ") == pem.npos) {
        throw CLI::ValidationError(name, path + " is not in PEM form");
      }
    });
  };

  // No option takes the secret itself, which would show it in the list of processes.
  app.preparse_callback([&options](size_t /*arguments*/) {
    const char* text = std::getenv("RUNG_TOKEN");
    if (text != nullptr && *text != '\0') options.token = SecretIn("RUNG_TOKEN", text);
  });
  add_text("--token-file", "FILE",
           "A file that holds a token's secret; or put the secret in RUNG_TOKEN",
           [&options](const std::string& path) {
             options.token = SecretIn(path, ReadCredential("--token-file", path));
           });
  app.add_flag_callback(
         "--tls", [&options] { UseTls(options); }, "Use TLS, which the options below imply")
      ->envname("RUNG_TLS")
      ->group(kGroup);
  add_pem("--tls-ca", &TlsOptions::ca, "Trust this CA, and not the system's")
      ->envname("RUNG_TLS_CA");
  add_text("--tls-server-name", "NAME", "The name in the server's certificate",
           [&options](const std::string& name) {
             if (!name.empty()) UseTls(options).server_name = name;
           })
      ->envname("RUNG_TLS_SERVER_NAME");
  CLI::Option* certificate =
      add_pem("--tls-cert", &TlsOptions::certificate, "A client certificate");
  CLI::Option* key = add_pem("--tls-key", &TlsOptions::key, "Its private key");
  certificate->envname("RUNG_CLIENT_CERT")->needs(key);
  key->envname("RUNG_CLIENT_KEY")->needs(certificate);
}

}  // namespace rung::cli

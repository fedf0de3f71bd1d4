#include "cli/credentials/credentials.h"

#include <grpc/support/log.h>
#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "cli/text/values.h"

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

CLI::Option* AddPem(CLI::App& app, const std::string& name, std::string& pem, const char* help) {
  const auto read = [name, &pem](const std::string& path) {
    pem = ReadCredential(name, path);
    if (pem.find("-----BEGIN ") == pem.npos) {
      throw CLI::ValidationError(name, path + " is not in PEM form");
    }
  };
  return app.add_option_function<std::string>(name, read, help)->type_name("FILE")->group(kGroup);
}

}  // namespace

// The variables are not named as rungd's are, because both programs may run in one container.
void Credentials::Declare(CLI::App& app) {
  // No option takes the secret itself, which would show it in the list of processes.
  app.preparse_callback([this](size_t /*arguments*/) {
    const char* text = std::getenv("RUNG_TOKEN");
    if (text != nullptr && *text != '\0') SetToken("RUNG_TOKEN", text);
  });
  app.add_option_function<std::string>(
         "--token-file",
         [this](const std::string& path) { SetToken(path, ReadCredential("--token-file", path)); },
         "A file that holds a token's secret; or put the secret in RUNG_TOKEN")
      ->type_name("FILE")
      ->group(kGroup);
  app.add_flag("--tls", tls_, "Use TLS, which the options below imply")
      ->envname("RUNG_TLS")
      ->group(kGroup);
  AddPem(app, "--tls-ca", ca_, "Trust this CA, and not the system's")->envname("RUNG_TLS_CA");
  app.add_option("--tls-server-name", server_name_, "The name in the server's certificate")
      ->type_name("NAME")
      ->envname("RUNG_TLS_SERVER_NAME")
      ->group(kGroup);
  CLI::Option* certificate = AddPem(app, "--tls-cert", certificate_, "A client certificate");
  CLI::Option* key = AddPem(app, "--tls-key", key_, "Its private key");
  certificate->envname("RUNG_CLIENT_CERT")->needs(key);
  key->envname("RUNG_CLIENT_KEY")->needs(certificate);
}

void Credentials::SetToken(const std::string& source, const std::string& text) {
  token_ = std::string(absl::StripAsciiWhitespace(absl::StripPrefix(text, "\xEF\xBB\xBF")));
  if (token_.empty() || !std::ranges::all_of(token_, absl::ascii_isgraph)) {
    throw CLI::ValidationError(source + " must hold one secret, without its name or role");
  }
}

std::shared_ptr<grpc::Channel> Credentials::OpenChannel(const std::string& server,
                                                        grpc::ChannelArguments arguments) const {
  // gRPC would hand even a loopback address to the proxy in http_proxy, https_proxy or grpc_proxy.
  if (IsLoopback(server)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  if (!tls()) {
    return grpc::CreateCustomChannel(server, grpc::InsecureChannelCredentials(), arguments);
  }
  // A call's error says why a handshake failed; gRPC would also print it at each attempt.
  gpr_set_log_function([](gpr_log_func_args* /*event*/) {});
  if (!server_name_.empty()) arguments.SetSslTargetNameOverride(server_name_);
  return grpc::CreateCustomChannel(server, grpc::SslCredentials({ca_, key_, certificate_}),
                                   arguments);
}

void Credentials::Sign(grpc::ClientContext& call) const {
  if (!token_.empty()) call.AddMetadata("authorization", "Bearer " + token_);
}

}  // namespace rung::cli

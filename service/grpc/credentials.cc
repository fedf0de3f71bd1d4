#include "service/grpc/credentials.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>

#include <string>
#include <utility>

namespace rung::service {
namespace {

// gRPC's own file watcher would take up a broken file, or a certificate without its key.
class ReloadingCredentials final : public grpc::ServerCredentials {
 public:
  explicit ReloadingCredentials(const Access& access) : access_(access) {}

  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {}

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    const auto clients = access_.needs_certificate()
                             ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
                             : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE;
    grpc_server_credentials* credentials = grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(clients, Fetch, this));
    const int port = grpc_server_add_http2_port(server, address.c_str(), credentials);
    grpc_server_credentials_release(credentials);
    return port;
  }

  // Called before each handshake, for one at a time.
  static grpc_ssl_certificate_config_reload_status Fetch(
      void* credentials, grpc_ssl_server_certificate_config** config) {
    auto& self = *static_cast<ReloadingCredentials*>(credentials);
    const auto former = std::exchange(self.in_use_, self.access_.tls());
    if (former == self.in_use_) return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    const TlsIdentity::Pem& pem = self.in_use_->pem();
    const grpc_ssl_pem_key_cert_pair pair{pem.key.c_str(), pem.chain.c_str()};
    // gRPC insists on authorities even when it asks for no certificate.
    const std::string& authorities = self.access_.needs_certificate() ? pem.client_ca : pem.chain;
    *config = grpc_ssl_server_certificate_config_create(authorities.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const Access& access_;
  std::shared_ptr<const TlsIdentity> in_use_;
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> CredentialsFor(const Access& access) {
  if (access.tls() == nullptr) return grpc::InsecureServerCredentials();
  return std::make_shared<ReloadingCredentials>(access);
}

}  // namespace rung::service

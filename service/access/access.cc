#include "service/access/access.h"

#include <iterator>

#include "absl/strings/str_format.h"

namespace rung::service {
namespace {

void LogIfKept(std::string_view what, const absl::Status& status) {
  if (status.ok()) return;
  Log(LogLevel::kError, absl::StrFormat("keeping the %s in use: %s", what, status.message()));
}

}  // namespace

Access::Access(const AccessFiles& files)
    : files_(files),
      token_file_({files.tokens}),
      tls_files_({files.tls_cert, files.tls_key, files.tls_client_ca, files.tls_peer_ca}) {}

absl::Status Access::Load() {
  if (needs_token()) RUNG_RETURN_IF_ERROR(LoadTokens(/*may_be_empty=*/false));
  return files_.tls_cert.empty() ? absl::OkStatus() : LoadTls();
}

bool Access::Reload() {
  if (tls_files_.Poll()) LogIfKept("certificates", LoadTls());
  if (!token_file_.Poll()) return false;
  LogIfKept("tokens", LoadTokens(/*may_be_empty=*/true));  // Even the last can be revoked.
  return true;
}

std::shared_ptr<const TlsIdentity> Access::tls() const {
  const MutexLock lock(tls_mutex_);
  return tls_;
}

void Access::NoteRefusal(std::string_view peer, std::string_view reason) const {
  refusals_.Warn("refused a client", {{"peer", peer}, {"reason", reason}});
}

absl::Status Access::LoadTokens(bool may_be_empty) {
  RUNG_RETURN_IF_ERROR(token_file_.contents().status());
  const auto lines = ParseTokenFile(token_file_.contents()->front());
  if (!lines.ok() || (lines->empty() && !may_be_empty)) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "%s: %s", files_.tokens,
        lines.ok() ? "it has no token; add a line NAME ROLE SECRET" : lines.status().message()));
  }
  const int64_t revoked = callers_.Replace(*lines);
  Log(LogLevel::kInfo, "loaded the tokens", {{"tokens", std::ssize(*lines)}, {"revoked", revoked}});
  return absl::OkStatus();
}

absl::Status Access::LoadTls() {
  RUNG_ASSIGN_OR_RETURN(const std::vector<std::string> pem, tls_files_.contents());
  RUNG_ASSIGN_OR_RETURN(auto identity,
                        TlsIdentity::Create({pem[0], pem[1], pem[2], pem[3]}, needs_certificate()));
  if (!files_.tls_peer_ca.empty()) {
    RUNG_RETURN_IF_ERROR(
        identity->CheckAsPeer(peer_name().empty() ? files_.advertised_host : peer_name()));
  }
  const MutexLock lock(tls_mutex_);
  tls_ = std::move(identity);
  Log(LogLevel::kInfo, "loaded the certificates");
  return absl::OkStatus();
}

}  // namespace rung::service

#include "rung/options.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"

namespace rung {

absl::Status CheckAddress(std::string_view address) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  const bool is_host_and_port =
      colon != address.npos && colon > 0 && address.find('/') == address.npos &&
      absl::SimpleAtoi(std::string(address.substr(colon + 1)), &port) && port <= 65535;
  if (is_host_and_port || address.starts_with("unix:")) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("\"%s\" is not a HOST:PORT such as 127.0.0.1:7400", address));
}

absl::Status CheckOptions(const ClientOptions& options) {
  if (options.addresses.empty()) return absl::InvalidArgumentError("give at least one address");
  for (const std::string& address : options.addresses) {
    if (absl::Status status = CheckAddress(address); !status.ok()) return status;
  }
  // gRPC aborts the process on a header with a line break.
  if (!std::ranges::all_of(options.token, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError("the token must be one secret, with no space or line break");
  }
  if (!options.tls) return absl::OkStatus();
  const TlsOptions& tls = *options.tls;
  if (tls.certificate.empty() != tls.key.empty()) {
    return absl::InvalidArgumentError("tls.certificate and tls.key must be given together");
  }
  for (const std::string* pem : {&tls.ca, &tls.certificate, &tls.key}) {
    if (!pem->empty() && pem->find("-----BEGIN ") == pem->npos) {
      return absl::InvalidArgumentError(
          "tls.ca, tls.certificate and tls.key take the text of a PEM file, not its path");
    }
  }
  return absl::OkStatus();
}

}  // namespace rung

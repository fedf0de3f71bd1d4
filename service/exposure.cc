#include "service/exposure.h"

#include <algorithm>
#include <regex>

#include "absl/strings/str_format.h"
#include "core/base/status.h"
#include "service/log/logging.h"
#include "service/net/address.h"

namespace rung::service {
namespace {

absl::Status CheckPort(const Flags& flags, std::string_view flag, const std::string& address) {
  const absl::StatusOr<std::vector<Address>> addresses = Address::Resolve(address);
  if (!addresses.ok()) return CannotListen(flag, address, addresses.status());
  if (std::ranges::all_of(*addresses, &Address::loopback)) return absl::OkStatus();

  const AccessFiles& files = flags.access;
  if (!files.tokens.empty() || !files.tls_client_ca.empty()) {
    if (files.tls_cert.empty())
      Log(LogLevel::kWarn, "tokens reach " + address + " unencrypted; see --tls-cert");
  } else if (flags.insecure) {
    Log(LogLevel::kWarn, "anyone who can reach " + address + " can read and delete all data");
  } else {
    return absl::FailedPreconditionError(absl::StrFormat(
        "%s %s would let other machines read and delete all data. Give --token-file or "
        "--tls-client-ca; or, if the network keeps strangers out, --insecure",
        flag, address));
  }
  return absl::OkStatus();
}

// The name is not looked up, since it may not exist until this node is ready.
absl::Status CheckAdvertised(const std::string& address) {
  static const std::regex kHostAndPort(R"(([\w.-]+|\[[[:xdigit:]:.]+\]):[1-9]\d{0,4})");
  static const std::regex kWildcard(R"(([0.]+|\[[0:]+\]):\d+)");
  if (std::regex_match(address, kHostAndPort) && !std::regex_match(address, kWildcard)) return {};
  return absl::InvalidArgumentError(absl::StrFormat(
      "other nodes cannot reach this one at %s; give --advertise the HOST:PORT at which they can",
      address));
}

}  // namespace

absl::Status CheckExposure(const Flags& flags) {
  RUNG_RETURN_IF_ERROR(CheckPort(flags, "--listen", flags.listen));
  if (flags.clustered()) RUNG_RETURN_IF_ERROR(CheckAdvertised(flags.advertise));
  if (!flags.http_listen.empty()) {
    RUNG_RETURN_IF_ERROR(CheckPort(flags, "--http-listen", flags.http_listen));
  }
  if (flags.resp_listen.empty()) return absl::OkStatus();
  return CheckPort(flags, "--resp-listen", flags.resp_listen);
}

}  // namespace rung::service

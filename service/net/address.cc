#include "service/net/address.h"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/un.h>

#include <cstring>
#include <string_view>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"

namespace rung::service {
namespace {

absl::StatusOr<std::vector<Address>> UnixAddress(std::string_view path) {
  if (path.starts_with("///")) path.remove_prefix(2);
  Address address{.size = sizeof(sockaddr_un)};
  auto& local = reinterpret_cast<sockaddr_un&>(address.storage);
  if (path.empty() || path.size() >= sizeof(local.sun_path)) {
    return absl::InvalidArgumentError("the path must be 1 to 107 bytes");
  }
  local.sun_family = AF_UNIX;
  path.copy(local.sun_path, path.size());
  return std::vector{address};
}

}  // namespace

absl::StatusOr<std::vector<Address>> Address::Resolve(const std::string& text) {
  if (text.starts_with("unix:")) return UnixAddress(std::string_view(text).substr(5));
  const size_t colon = text.rfind(':');
  const std::string host = HostOf(text);
  uint32_t port = 0;
  if (colon == text.npos || host.empty() || !absl::SimpleAtoi(text.substr(colon + 1), &port) ||
      port > UINT16_MAX) {
    return absl::InvalidArgumentError("that is not HOST:PORT");
  }

  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    return absl::NotFoundError(gai_strerror(error));
  }
  std::vector<Address> addresses;
  for (const addrinfo* at = found; at != nullptr; at = at->ai_next) {
    Address address{.size = at->ai_addrlen};
    std::memcpy(&address.storage, at->ai_addr, at->ai_addrlen);
    // A hosts file may give one address twice.
    if (addresses.empty() ||
        std::memcmp(addresses.back().get(), address.get(), address.size) != 0) {
      addresses.push_back(address);
    }
  }
  freeaddrinfo(found);
  return addresses;
}

bool Address::loopback() const {
  switch (storage.ss_family) {
    case AF_INET:
      return ntohl(reinterpret_cast<const sockaddr_in*>(get())->sin_addr.s_addr) >> 24 == 127;
    case AF_INET6:
      return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6*>(get())->sin6_addr);
    default:
      return true;
  }
}

std::string HostOf(std::string_view address) {
  const std::string_view host = address.substr(0, address.rfind(':'));
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  return std::string(bracketed ? host.substr(1, host.size() - 2) : host);
}

absl::Status CannotListen(std::string_view flag, std::string_view address,
                          const absl::Status& why) {
  return absl::UnavailableError(
      absl::StrFormat("cannot listen on %s (%s); give %s a free HOST:PORT of this machine", address,
                      why.message(), flag));
}

}  // namespace rung::service

#include "clients/cpp/src/address.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include "absl/strings/ascii.h"

namespace rung::client_internal {

bool IsLoopback(const std::string& address) {
  std::string host = absl::AsciiStrToLower(address.substr(0, address.rfind(':')));
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  if (host.ends_with('.')) host.pop_back();
  if (host == "localhost" || host.ends_with(".localhost")) return true;

  // A connection to the wildcard address stays on this machine too.
  if (host.find(':') == host.npos) host.insert(0, "::ffff:");
  in6_addr ip{};
  if (inet_pton(AF_INET6, host.c_str(), &ip) != 1) return false;
  if (IN6_IS_ADDR_V4MAPPED(&ip)) return ip.s6_addr[12] == 127 || ip.s6_addr32[3] == 0;
  return IN6_IS_ADDR_LOOPBACK(&ip) || IN6_IS_ADDR_UNSPECIFIED(&ip);
}

}  // namespace rung::client_internal

#pragma once

#include <sys/socket.h>

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace rung::service {

// Somewhere to listen.
struct Address {
  // Each address that HOST:PORT or unix:PATH stands for.
  static absl::StatusOr<std::vector<Address>> Resolve(const std::string& text);

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  // Whether only this machine can reach it.
  bool loopback() const;

  sockaddr_storage storage{};
  socklen_t size = 0;
};

// Of HOST:PORT, without the brackets of an IPv6 address.
std::string HostOf(std::string_view address);

// The error for an address that `flag` gave.
absl::Status CannotListen(std::string_view flag, std::string_view address, const absl::Status& why);

}  // namespace rung::service

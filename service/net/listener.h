#pragma once

#include <poll.h>
#include <sys/types.h>

#include <chrono>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "service/log/logging.h"
#include "service/net/address.h"

namespace rung::service {

// Accepts a port's connections on a thread of its own, and keeps their number within a limit. Every
// port uses it, since gRPC's own listener has no limit.
class Listener {
 public:
  struct Options {
    std::string flag;  // The one that gave the address, for errors.
    std::string address;
    size_t max_connections;
    std::string refusal;  // What a client too many is sent.
  };
  // Takes ownership of a socket that does not block.
  using Serve = std::function<void(int socket)>;

  explicit Listener(Options options) : options_(std::move(options)) {}
  ~Listener() { Close(); }

  absl::Status Bind();
  // After Bind. Zero for a Unix socket.
  uint16_t port() const;
  void Start(Serve serve);
  // Stops accepting. The connections that were handed over stay open.
  void Close();
  // How many of those still are. Other threads may ask only after Close.
  size_t CountConnections();

 private:
  absl::Status BindOne(const Address& address);
  void Accept(int listening, const Serve& serve);
  bool HasRoom();

  const Options options_;
  std::vector<pollfd> sockets_;
  // gRPC does not say when it closes a connection, but its descriptor then has another inode.
  absl::flat_hash_map<int, ino_t> connections_;
  std::chrono::steady_clock::time_point next_recount_;
  ThrottledLog log_;
  std::jthread thread_;
};

}  // namespace rung::service

#include "service/net/listener.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace rung::service {
namespace {

// The kernel drops a connection whose peer has taken none of the bytes sent for this long.
constexpr int kUnacknowledgedMillis = 60'000;
// It starts to probe a silent peer after this long, as Redis has it do, so that a client that has
// vanished gives up its place among the waiters.
constexpr int kKeepaliveIdleSeconds = 300;
constexpr int kKeepaliveIntervalSeconds = 20;

void SetOption(int socket, int level, int name, int value) {
  setsockopt(socket, level, name, &value, sizeof(value));
}

ino_t InodeOf(int descriptor) {
  struct stat facts {};
  return fstat(descriptor, &facts) == 0 ? facts.st_ino : 0;
}

// A Unix socket's file stays behind when its server ends.
void RemoveIfAbandoned(const Address& address) {
  const char* path = reinterpret_cast<const sockaddr_un*>(address.get())->sun_path;
  struct stat facts {};
  if (lstat(path, &facts) != 0 || !S_ISSOCK(facts.st_mode)) return;
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
  if (connect(probe, address.get(), address.size) != 0 && errno == ECONNREFUSED) unlink(path);
  close(probe);
}

}  // namespace

void Listener::Close() {
  thread_.request_stop();
  for (const pollfd& socket : sockets_) shutdown(socket.fd, SHUT_RDWR);  // Wakes the thread.
  if (thread_.joinable()) thread_.join();
  for (const pollfd& socket : sockets_) close(socket.fd);
  sockets_.clear();
}

size_t Listener::CountConnections() {
  absl::erase_if(connections_, [](const auto& open) { return InodeOf(open.first) != open.second; });
  return connections_.size();
}

absl::Status Listener::Bind() {
  const absl::StatusOr<std::vector<Address>> addresses = Address::Resolve(options_.address);
  absl::Status status = addresses.status();
  for (const Address& address : addresses.value_or(std::vector<Address>())) {
    status.Update(BindOne(address));
  }
  // A name such as localhost may stand for an IPv6 address too, on a machine that has none.
  if (status.ok() || (!sockets_.empty() && !absl::IsAlreadyExists(status))) return absl::OkStatus();
  return CannotListen(options_.flag, options_.address, status);
}

absl::Status Listener::BindOne(const Address& address) {
  if (address.get()->sa_family == AF_UNIX) RemoveIfAbandoned(address);
  const int fd = socket(address.get()->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd >= 0) {
    SetOption(fd, SOL_SOCKET, SO_REUSEADDR, 1);
    SetOption(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (bind(fd, address.get(), address.size) == 0 && listen(fd, SOMAXCONN) == 0) {
      sockets_.push_back({fd, POLLIN});
      return absl::OkStatus();
    }
  }
  const int error = errno;
  close(fd);
  return {error == EADDRINUSE ? absl::StatusCode::kAlreadyExists : absl::StatusCode::kUnavailable,
          std::generic_category().message(error)};
}

uint16_t Listener::port() const {
  sockaddr_in6 bound{};  // IPv4 keeps its port in the same place.
  socklen_t size = sizeof(bound);
  getsockname(sockets_.front().fd, reinterpret_cast<sockaddr*>(&bound), &size);
  return bound.sin6_family == AF_UNIX ? 0 : ntohs(bound.sin6_port);
}

void Listener::Start(Serve serve) {
  thread_ = std::jthread([this, serve = std::move(serve)](const std::stop_token& stop) {
    for (std::vector<pollfd> ready = sockets_;;) {
      poll(ready.data(), ready.size(), -1);
      if (stop.stop_requested()) return;
      for (const pollfd& socket : ready) {
        if (socket.revents != 0) Accept(socket.fd, serve);
      }
    }
  });
}

void Listener::Accept(int listening, const Serve& serve) {
  const int socket = accept4(listening, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (socket < 0) {
    // If descriptors or memory have run out, trying again at once would spin.
    if (errno != EAGAIN) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return;
  }
  if (!HasRoom()) {
    send(socket, options_.refusal.data(), options_.refusal.size(), MSG_NOSIGNAL);
    close(socket);
    return log_.Warn("refused a connection; raise --max-connections",
                     {{"address", options_.address}});
  }
  SetOption(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  SetOption(socket, IPPROTO_TCP, TCP_KEEPIDLE, kKeepaliveIdleSeconds);
  SetOption(socket, IPPROTO_TCP, TCP_KEEPINTVL, kKeepaliveIntervalSeconds);
  SetOption(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  SetOption(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, kUnacknowledgedMillis);
  connections_[socket] = InodeOf(socket);
  serve(socket);
}

bool Listener::HasRoom() {
  if (connections_.size() < options_.max_connections) return true;
  const auto start = std::chrono::steady_clock::now();
  if (start < next_recount_) return false;
  const bool room = CountConnections() < options_.max_connections;
  // So that in a flood, counting takes a tenth of this thread's time.
  if (!room) next_recount_ = start + 10 * (std::chrono::steady_clock::now() - start);
  return room;
}

}  // namespace rung::service

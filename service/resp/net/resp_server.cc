#include "service/resp/net/resp_server.h"

#include <asio/post.hpp>
#include <thread>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "service/resp/net/connection.h"

namespace rung::service::resp {
namespace {

using asio::ip::tcp;

class AsioServer final : public RespServer {
 public:
  AsioServer(const Settings& settings, Engine& engine, Metrics& metrics)
      : shared_{engine, metrics.AddMethod("redis"), {settings}} {}

  ~AsioServer() override {
    if (!thread_.joinable()) return;
    asio::post(io_, [this] { Stop(); });
    thread_.join();
  }

  // Throws asio::system_error.
  void Listen(std::string_view address) {
    acceptor_ = Acceptor(io_, Resolve(address));
    shared_.port.number = acceptor_.local_endpoint().port();
    Accept();
    thread_ = std::thread([this] { io_.run(); });
  }

 private:
  using Acceptor = asio::basic_socket_acceptor<tcp, Executor>;

  tcp::endpoint Resolve(std::string_view address) {
    const size_t colon = address.rfind(':');
    std::string_view host = address.substr(0, colon);
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    uint32_t port = 0;
    if (colon == address.npos || host.empty() ||
        !absl::SimpleAtoi(std::string(address.substr(colon + 1)), &port) || port > UINT16_MAX) {
      throw asio::system_error(asio::error::invalid_argument);
    }
    return *tcp::resolver(io_).resolve(host, std::to_string(port)).begin();
  }

  void Accept() {
    if (!acceptor_.is_open()) return;
    acceptor_.async_accept([this](const asio::error_code& error, Socket socket) {
      if (!acceptor_.is_open()) return;
      if (!error) {
        Admit(std::move(socket));
        return Accept();
      }
      // Most likely out of file descriptors, and trying again at once would spin.
      retry_.expires_after(std::chrono::milliseconds(100));
      retry_.async_wait([this](asio::error_code) { Accept(); });
    });
  }

  void Admit(Socket socket) {
    if (shared_.connections.size() < kMaxClients) {
      return std::make_shared<Connection>(std::move(socket), shared_)->Pump();
    }
    asio::error_code gone;
    socket.write_some(asio::buffer(std::string_view("-ERR max number of clients reached\r\n")),
                      gone);
  }

  void Stop() {
    acceptor_.close();
    retry_.cancel();
    // Each has a handler pending that keeps it alive, so the set holds still.
    for (Connection* connection : shared_.connections) connection->Stop();
  }

  Connection::Shared shared_;
  asio::io_context io_{/*concurrency_hint=*/1};
  Acceptor acceptor_{io_};
  asio::steady_timer retry_{io_};
  std::thread thread_;
};

}  // namespace
}  // namespace rung::service::resp

namespace rung::service {

absl::StatusOr<std::unique_ptr<RespServer>> RespServer::Start(const std::string& address,
                                                              const resp::Settings& settings,
                                                              Engine& engine, Metrics& metrics) {
  auto server = std::make_unique<resp::AsioServer>(settings, engine, metrics);
  try {
    server->Listen(address);
  } catch (const asio::system_error& error) {
    return absl::UnavailableError(absl::StrFormat(
        "cannot serve the Redis protocol on %s (%s); give --resp-listen a free HOST:PORT of this "
        "machine",
        address, error.code().message()));
  }
  return server;
}

}  // namespace rung::service

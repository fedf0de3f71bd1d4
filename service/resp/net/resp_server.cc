#include "service/resp/net/resp_server.h"

#include <unistd.h>

#include <asio/post.hpp>
#include <optional>
#include <thread>

#include "service/engine/commit/burst.h"
#include "service/net/listener.h"
#include "service/resp/net/connection.h"

namespace rung::service::resp {
namespace {

class AsioServer final : public RespServer {
 public:
  AsioServer(const Settings& settings, Engine& engine, Metrics& metrics, const Access& access)
      : shared_{engine,
                metrics.AddMethod("redis/blocking", /*may_wait=*/true),
                {settings, access, engine, engine.limits(), engine.client_memory(),
                 metrics.AddMethod("redis")}} {}

  ~AsioServer() override {
    listener_.reset();
    ForEachConnection(&Connection::Stop);
    running_.reset();
  }

  absl::Status Listen(const std::string& address) {
    listener_.emplace(Listener::Options{"--resp-listen", address, shared_.port.limits.connections,
                                        "-ERR max number of clients reached\r\n"});
    RUNG_RETURN_IF_ERROR(listener_->Bind());
    shared_.port.number = listener_->port();
    if (shared_.port.number == 0) {
      return CannotListen("--resp-listen", address, absl::InvalidArgumentError("it is not TCP"));
    }
    listener_->Start([this](int socket) { asio::post(io_, [this, socket] { Admit(socket); }); });
    return absl::OkStatus();
  }

  void Sweep() override { ForEachConnection(&Connection::Review); }

 private:
  void Run() {
    Burst burst;
    while (!io_.stopped()) {
      if (!burst.GoesOn()) {
        io_.run_one();
      } else if (io_.poll_one() == 0) {
        burst.End();
      }
    }
  }

  void Admit(int descriptor) {
    Socket socket(io_.get_executor());
    asio::error_code error;
    socket.assign(asio::ip::tcp::v6(), descriptor, error);  // The family is only a label.
    if (error) return void(close(descriptor));
    std::make_shared<Connection>(std::move(socket), shared_)->Pump();
  }

  // Each has a handler pending that keeps it alive, so the set holds still.
  void ForEachConnection(void (Connection::*visit)()) {
    asio::post(io_, [this, visit] {
      for (Connection* connection : shared_.connections) (connection->*visit)();
    });
  }

  Connection::Shared shared_;
  asio::io_context io_{/*concurrency_hint=*/1};
  asio::executor_work_guard<Executor> running_{io_.get_executor()};
  std::optional<Listener> listener_;
  std::jthread thread_{[this] { Run(); }};
};

}  // namespace
}  // namespace rung::service::resp

namespace rung::service {

absl::StatusOr<std::unique_ptr<RespServer>> RespServer::Start(const std::string& address,
                                                              const resp::Settings& settings,
                                                              Engine& engine, Metrics& metrics,
                                                              const Access& access) {
  auto server = std::make_unique<resp::AsioServer>(settings, engine, metrics, access);
  RUNG_RETURN_IF_ERROR(server->Listen(address));
  return server;
}

}  // namespace rung::service

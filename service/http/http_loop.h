#pragma once

#include <asio/io_context.hpp>
#include <asio/steady_timer.hpp>
#include <functional>
#include <list>
#include <optional>
#include <thread>

#include "service/calls/call_loop.h"
#include "service/http/http_server.h"

namespace rung::service::http {

class Connection;

// A thread of an HTTP port, and its connections. Only Post is for other threads.
class HttpLoop final : public CallLoop {
 public:
  using Connections = std::list<Connection*>;

  explicit HttpLoop(const HttpServer::Options& options);
  // Closes the connections, once they have sent what they can in a moment, and waits for their
  // calls to end.
  ~HttpLoop() override;

  void Post(std::function<void()> task) override;
  grpc::CompletionQueue* queue() override;

  // Takes ownership of the socket.
  void Admit(int descriptor);
  void Forget(Connections::iterator connection) { connections_.erase(connection); }
  // From now on each response closes its connection.
  void EndKeepAlive() { keeps_alive_ = false; }

  const HttpServer::Options& options() const { return options_; }
  bool keeps_alive() const { return keeps_alive_; }

 private:
  void Run();
  void AddHolds(int change) override;
  void ScheduleTick();
  void ForEachConnection(void (Connection::*visit)());

  const HttpServer::Options& options_;
  bool keeps_alive_;
  Connections connections_;  // The open ones, oldest first.
  asio::io_context io_{/*concurrency_hint=*/1};
  asio::steady_timer tick_{io_};
  bool ticking_ = false;
  std::optional<PolledQueue> queue_;  // Once a call has been forwarded.
  std::jthread thread_;
};

}  // namespace rung::service::http

#include "service/http/http_server.h"

#include <chrono>
#include <deque>
#include <future>
#include <thread>
#include <utility>

#include "core/base/reason.h"
#include "service/http/connect_errors.h"
#include "service/http/http_loop.h"
#include "service/net/listener.h"

namespace rung::service::http {
namespace {

// What a client too many is sent. With TLS there is no way to tell it.
std::string ResponseWhenFull(const HttpServer::Options& options) {
  if (options.calls == nullptr || options.calls->access().tls() != nullptr) return "";
  const absl::Status error = ErrorFor(
      Reason::kBusy, "the server has its limit of connections; retry, or raise --max-connections");
  const std::string body = ErrorJson(error);
  return "HTTP/1.1 " + std::string(HttpStatusOf(error)) +
         "\r\nContent-Type: application/json\r\nConnection: close\r\nContent-Length: " +
         std::to_string(body.size()) + "\r\n\r\n" + body;
}

class RunningServer final : public HttpServer {
 public:
  explicit RunningServer(Options options)
      : options_(std::move(options)),
        listener_({options_.flag, options_.address,
                   options_.one_request_each ? SIZE_MAX : options_.max_connections,
                   ResponseWhenFull(options_)}) {
    const size_t loops = options_.calls == nullptr ? 1 : CallManager::LoopsPerPort();
    while (loops_.size() < loops) {
      HttpLoop& loop = loops_.emplace_back(options_);
      if (options_.calls != nullptr) options_.calls->Attach(loop);
    }
  }

  ~RunningServer() override {
    listener_.Close();
    if (options_.calls == nullptr) return;
    for (HttpLoop& loop : loops_) options_.calls->Detach(loop);
  }

  absl::Status Listen() {
    RUNG_RETURN_IF_ERROR(listener_.Bind());
    listener_.Start([this](int socket) {
      HttpLoop& loop = loops_[accepted_++ % loops_.size()];
      const auto admitted = std::make_shared<std::promise<void>>();
      const std::future<void> done = admitted->get_future();
      loop.Post([&loop, socket, admitted] {
        loop.Admit(socket);
        admitted->set_value();
      });
      done.wait();  // This leaves a flood in the kernel's queue, where it takes no descriptors.
    });
    return absl::OkStatus();
  }

  void SendClientsAway() override {
    listener_.Close();
    for (HttpLoop& loop : loops_) loop.Post([&loop] { loop.EndKeepAlive(); });
    const auto end = std::chrono::steady_clock::now() + kRoundTrip;
    while (listener_.CountConnections() > 0 && std::chrono::steady_clock::now() < end) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }

 private:
  const Options options_;
  std::deque<HttpLoop> loops_;
  size_t accepted_ = 0;
  Listener listener_;
};

}  // namespace
}  // namespace rung::service::http

namespace rung::service {

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(Options options) {
  auto server = std::make_unique<http::RunningServer>(std::move(options));
  RUNG_RETURN_IF_ERROR(server->Listen());
  return server;
}

}  // namespace rung::service

#include "service/metrics/page_server.h"

#include <unistd.h>

#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/post.hpp>
#include <asio/read_until.hpp>
#include <asio/use_future.hpp>
#include <asio/write.hpp>
#include <deque>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/base/status.h"
#include "service/net/listener.h"

namespace rung::service {
namespace {

constexpr size_t kMostOpenRequests = 64;
constexpr size_t kMostRequestBytes = 16 << 10;

class AsioPageServer final : public PageServer {
 public:
  AsioPageServer(const std::string& address, Pages pages)
      : pages_(std::move(pages)), listener_({"--metrics-listen", address, SIZE_MAX}) {}
  ~AsioPageServer() override {
    listener_.Close();
    io_.stop();
  }

  absl::Status Listen() {
    RUNG_RETURN_IF_ERROR(listener_.Bind());
    listener_.Start([this](int socket) {
      // Waiting leaves a flood in the kernel's queue, where it takes no descriptors.
      asio::post(io_, asio::use_future([this, socket] { Admit(socket); })).wait();
    });
    return absl::OkStatus();
  }

 private:
  // It lives as long as its read or its write is under way.
  struct PageRequest {
    asio::ip::tcp::socket socket;
    std::string bytes;  // The request, and then the response.
  };

  void Admit(int descriptor) {
    std::erase_if(open_, [](const auto& request) { return request.expired(); });
    asio::error_code error;
    if (open_.size() == kMostOpenRequests) {
      open_.front().lock()->socket.close(error);
      open_.pop_front();
    }
    const auto request = std::make_shared<PageRequest>(PageRequest{asio::ip::tcp::socket(io_)});
    request->socket.assign(asio::ip::tcp::v6(), descriptor, error);  // The family is only a label.
    if (error) return void(close(descriptor));
    open_.push_back(request);
    asio::async_read_until(request->socket, asio::dynamic_buffer(request->bytes, kMostRequestBytes),
                           "\r\n\r\n", [this, request](asio::error_code failed, size_t /*size*/) {
                             if (failed) return;
                             request->bytes = ResponseTo(request->bytes);
                             asio::async_write(request->socket, asio::buffer(request->bytes),
                                               [request](asio::error_code, size_t) {});
                           });
  }

  std::string ResponseTo(const std::string& request) const {
    std::vector<std::string> words =
        absl::StrSplit(request, absl::MaxSplits(absl::ByAnyChar(" ?"), 2));
    words.resize(2);  // The method and the path.
    const auto page = pages_.find(words[1]);
    const bool found = page != pages_.end();
    const std::string body = found ? page->second() : "There is no such page; try /metrics.\n";
    return absl::StrFormat(
        "HTTP/1.1 %s\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
        "Content-Length: %d\r\nConnection: close\r\n\r\n%s",
        found ? "200 OK" : "404 Not Found", body.size(), words[0] == "HEAD" ? "" : body);
  }

  const Pages pages_;
  asio::io_context io_{/*concurrency_hint=*/1};
  asio::executor_work_guard<asio::io_context::executor_type> running_{io_.get_executor()};
  std::deque<std::weak_ptr<PageRequest>> open_;  // The oldest first.
  Listener listener_;
  std::jthread thread_{[this] { io_.run(); }};
};

}  // namespace

absl::StatusOr<std::unique_ptr<PageServer>> PageServer::Start(const std::string& address,
                                                              Pages pages) {
  auto server = std::make_unique<AsioPageServer>(address, std::move(pages));
  RUNG_RETURN_IF_ERROR(server->Listen());
  return server;
}

}  // namespace rung::service

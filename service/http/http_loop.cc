#include "service/http/http_loop.h"

#include <unistd.h>

#include <asio/post.hpp>
#include <chrono>
#include <memory>
#include <utility>

#include "service/engine/commit/burst.h"
#include "service/http/connection.h"

namespace rung::service::http {

HttpLoop::HttpLoop(const HttpServer::Options& options)
    : options_(options), keeps_alive_(!options.one_request_each) {
  AddHolds(1);
  thread_ = std::jthread([this] { Run(); });
}

HttpLoop::~HttpLoop() {
  Post([this] {
    ForEachConnection(&Connection::Stop);
    if (connections_.empty()) tick_.cancel();
  });
  AddHolds(-1);
}

void HttpLoop::Post(std::function<void()> task) { asio::post(io_.get_executor(), std::move(task)); }

grpc::CompletionQueue* HttpLoop::queue() {
  return (queue_ ? *queue_ : queue_.emplace(*this)).get();
}

void HttpLoop::AddHolds(int change) {
  change > 0 ? io_.get_executor().on_work_started() : io_.get_executor().on_work_finished();
}

void HttpLoop::Run() {
  Burst burst;
  // Unlike io_.stopped(), the count of handlers that ran takes no lock.
  for (size_t ran = 1; ran > 0 || !io_.stopped();) {
    if (RunDueTimer()) continue;
    if (burst.GoesOn()) {
      ran = io_.poll_one();
      if (ran == 0) burst.End();
    } else {
      const std::optional<std::chrono::nanoseconds> wait = TimeToNextTimer();
      ran = wait ? io_.run_one_for(*wait) : io_.run_one();
    }
  }
}

void HttpLoop::Admit(int descriptor) {
  if (options_.one_request_each && connections_.size() >= options_.max_connections) {
    connections_.front()->Drop();
  }
  Socket socket(io_.get_executor());
  asio::error_code error;
  socket.assign(asio::ip::tcp::v6(), descriptor, error);  // The family is only a label.
  if (error) return void(close(descriptor));
  const auto place = connections_.emplace(connections_.end());
  const auto connection = std::make_shared<Connection>(std::move(socket), *this, place);
  *place = connection.get();
  connection->Start();
  if (!ticking_) ScheduleTick();
}

// One timer for all, since a timer for each request would cost a good part of serving it.
void HttpLoop::ScheduleTick() {
  ticking_ = !connections_.empty();
  if (!ticking_) return;
  tick_.expires_after(std::chrono::seconds(1));
  tick_.async_wait([this](const asio::error_code& /*cancelled*/) {
    ForEachConnection(&Connection::Tick);
    ScheduleTick();
  });
}

// A visit may close that connection, but no other.
void HttpLoop::ForEachConnection(void (Connection::*visit)()) {
  for (auto next = connections_.begin(); next != connections_.end();) ((*next++)->*visit)();
}

}  // namespace rung::service::http

// Moves one client's bytes between its socket and its session, and its requests to the engine.
//
// It reads on while a request is with the engine, to notice a client that leaves and to let the
// next request grow. It also reads on while replies are unsent, because many clients send a whole
// pipeline before they read any of it. It lives as long as a read, a write or a request is under
// way, or it waits for a turn. All but Done run on the port's thread.
//
// A connection that has written a turn's worth of replies goes to the back of a queue, of which one
// is served for each round of the port's other events. So however many clients ask for a lot, one
// that asks for little waits for only one of them.
#pragma once

#include <array>
#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/steady_timer.hpp>
#include <chrono>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <unordered_set>

#include "service/engine/engine.h"
#include "service/metrics/metrics.h"
#include "service/resp/session/session.h"

namespace rung::service::resp {

using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<asio::ip::tcp, Executor>;

class Connection final : public std::enable_shared_from_this<Connection>, private Request {
 public:
  struct Shared {
    Engine& engine;
    MethodMetrics& blocking_metrics;  // Apart, since a wait is no latency.
    Port port;
    std::unordered_set<Connection*> connections;
    std::deque<std::shared_ptr<Connection>> awaiting_turn;
  };

  Connection(Socket socket, Shared& shared);
  ~Connection() override { shared_.connections.erase(this); }

  // Does whatever can be done now. Call it once to start.
  void Pump();
  // Closes as soon as the request under way, if any, has been answered.
  void Stop();
  // Call every so often: ends a connection that may no longer stay, though it sends nothing.
  void Review();

 private:
  void TakeTurn();
  void AwaitTurn();
  static void PostNextTurn(Shared& shared);
  void Transfer();
  bool Advance(size_t most_unsent);
  void NoteAuthority();
  void Submit();
  void Done(absl::Status status) override;
  void Finish(const absl::Status& status);
  void CancelWait();

  void Read();
  void Receive(std::string_view bytes);
  void EndInput();
  bool Send();
  void Write();
  void Linger();
  void CloseAfter(std::chrono::seconds patience);
  void OnDeadline();
  void Close();

  size_t unsent() const { return output_.size() - sent_; }
  size_t MostUnsent() const;
  bool in_engine() const { return self_ != nullptr; }
  bool may_wait() const { return wait > Duration::zero(); }

  Shared& shared_;
  Socket socket_;
  asio::executor_work_guard<Executor> work_;  // The thread must outlast a request in the engine.
  asio::steady_timer deadline_;
  Session session_;
  std::optional<TlsFilter> tls_;
  ClientMemory::Share buffers_;

  std::shared_ptr<Connection> self_;  // While a request is with the engine.
  std::chrono::steady_clock::time_point submitted_;
  bool submitting_ = false;

  bool awaiting_turn_ = false;
  // Input up to this size may pass the queue: twice the most that it has had answered within one
  // turn, and none after it has used up a turn.
  size_t cheap_input_bytes_ = 128;

  std::string output_;  // As it goes on the wire.
  size_t sent_ = 0;
  bool writing_ = false;  // Waiting for room in the socket.
  bool reading_ = false;
  bool input_ended_ = false;
  bool lingering_ = false;
  bool stopping_ = false;
  std::array<char, 16 << 10> chunk_;
};

}  // namespace rung::service::resp

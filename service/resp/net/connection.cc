#include "service/resp/net/connection.h"

#include <asio/post.hpp>
#include <sstream>
#include <utility>

#include "service/resp/session/trim.h"

namespace rung::service::resp {
namespace {

// Reading pauses while this much input is waiting its turn. Behind a blocking pop it goes further,
// because only reading shows that the client has left, and must not be given a member.
constexpr size_t kMaxBacklogBytes = 128 << 10;
constexpr size_t kMaxBlockedBacklogBytes = 4 << 20;
// No command starts while this much is unsent.
constexpr size_t kMaxUnsentBytes = 64 << 20;
// How long a client may take none of its replies: with that much unsent, and with less.
constexpr std::chrono::seconds kPatienceWhenFull(3);
constexpr std::chrono::seconds kPatience(60);
constexpr std::chrono::seconds kLinger(1);

std::string PeerOf(const Socket& socket) {
  asio::error_code gone;
  return (std::ostringstream() << socket.remote_endpoint(gone)).str();
}

}  // namespace

Connection::Connection(Socket socket, Shared& shared)
    : shared_(shared),
      socket_(std::move(socket)),
      work_(socket_.get_executor()),
      deadline_(socket_.get_executor(), asio::steady_timer::time_point::max()),
      session_(shared.port, PeerOf(socket_)) {
  shared_.connections.insert(this);
  asio::error_code gone;  // The first read will say so too.
  socket_.non_blocking(true, gone);
  socket_.set_option(asio::ip::tcp::no_delay(true), gone);
  socket_.set_option(asio::socket_base::keep_alive(true), gone);
}

void Connection::Pump() {
  bool made_room = false;
  do {
    if (!socket_.is_open()) return;
    while (!in_engine() && session_.Advance(output_, sent_ + kMaxUnsentBytes, *this)) Submit();
    const bool full = unsent() >= kMaxUnsentBytes;
    Write();
    made_room = full && unsent() < kMaxUnsentBytes;
  } while (made_room);
  if (!socket_.is_open()) return;

  const bool answered = !in_engine() && session_.idle() && unsent() == 0;
  if ((stopping_ && !in_engine()) || (answered && input_ended_)) return Close();
  if (answered && session_.leaving()) Linger();
  Read();
}

void Connection::Stop() {
  stopping_ = true;
  Pump();
}

void Connection::Submit() {
  self_ = shared_from_this();
  submitted_ = std::chrono::steady_clock::now();
  if (may_wait()) ++shared_.port.blocked_clients;
  submitting_ = true;
  shared_.engine.Submit(*this);
  submitting_ = false;
  if (input_ended_) CancelWait();
}

void Connection::Done(absl::Status status) {
  if (may_wait()) --shared_.port.blocked_clients;
  const Executor executor = work_.get_executor();
  if (executor.running_in_this_thread() && submitting_) return Finish(status);
  asio::post(executor, [this, status = std::move(status)] {
    const std::shared_ptr<Connection> self = self_;
    Finish(status);
    Pump();
  });
}

void Connection::Finish(const absl::Status& status) {
  shared_.metrics.Observe(status.code(), std::chrono::steady_clock::now() - submitted_);
  session_.Finish(status);
  self_.reset();
}

void Connection::CancelWait() {
  if (in_engine() && may_wait()) shared_.engine.Cancel(*this);
}

void Connection::Read() {
  const size_t limit = in_engine() && may_wait() ? kMaxBlockedBacklogBytes : kMaxBacklogBytes;
  const bool paused = session_.backlog_bytes() >= limit && !session_.leaving();
  if (reading_ || input_ended_ || stopping_ || paused) return;
  reading_ = true;
  socket_.async_read_some(asio::buffer(chunk_), [this, self = shared_from_this()](
                                                    const asio::error_code& error, size_t size) {
    reading_ = false;
    if (error && error != asio::error::eof) return Close();
    session_.Receive({chunk_.data(), size});
    if (error) {
      // A client that has only closed its own half still gets its replies, but takes no member
      // that comes later: it may well be gone.
      input_ended_ = true;
      CancelWait();
    }
    Pump();
  });
}

void Connection::Write() {
  if (unsent() == 0) return;
  if (!writing_) {
    asio::error_code error;
    sent_ += socket_.write_some(asio::buffer(output_) + sent_, error);
    if (error && error != asio::error::would_block) return Close();
    if (sent_ >= unsent()) {
      output_.erase(0, std::exchange(sent_, 0));
      Trim(output_);
    }
    if (unsent() == 0) return;

    writing_ = true;
    CloseAfter(kPatience);
    socket_.async_wait(Socket::wait_write, [this, self = shared_from_this()](asio::error_code) {
      writing_ = false;
      deadline_.expires_at(asio::steady_timer::time_point::max());
      Pump();
    });
  }
  if (unsent() >= kMaxUnsentBytes) CloseAfter(kPatienceWhenFull);
}

// Closing with input unread would reset the connection, and could lose the last reply.
void Connection::Linger() {
  if (std::exchange(lingering_, true)) return;
  asio::error_code gone;
  socket_.shutdown(Socket::shutdown_send, gone);
  CloseAfter(kLinger);
}

// An earlier deadline stands.
void Connection::CloseAfter(std::chrono::seconds patience) {
  const auto time = std::chrono::steady_clock::now() + patience;
  if (time >= deadline_.expiry()) return;
  deadline_.expires_at(time);
  deadline_.async_wait([this, self = shared_from_this()](const asio::error_code& cancelled) {
    if (!cancelled && deadline_.expiry() <= std::chrono::steady_clock::now()) Close();
  });
}

void Connection::Close() {
  asio::error_code gone;
  socket_.close(gone);
  deadline_.cancel();
  CancelWait();
}

}  // namespace rung::service::resp

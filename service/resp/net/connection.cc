#include "service/resp/net/connection.h"

#include <algorithm>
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
constexpr size_t kMaxUnsentBytes = 64 << 20;
constexpr size_t kReplyBytesPerTurn = 256 << 10;
// How long a client may take none of its replies: with the most unsent, and with less.
constexpr std::chrono::seconds kPatienceWhenFull(3);
constexpr std::chrono::seconds kPatience(60);
constexpr std::chrono::seconds kLinger(1);
// For the TLS handshake and AUTH together.
constexpr std::chrono::seconds kTimeToLogIn(30);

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
  needs = Authority::kReplica;
  asio::error_code gone;  // The first read will say so too.
  socket_.non_blocking(true, gone);
  if (const auto identity = shared_.port.access.tls()) tls_.emplace(*identity);
}

// No command starts while this much is unsent. It is little enough that one client, alone, is made
// to wait and is never refused.
size_t Connection::MostUnsent() const {
  const ClientMemory& memory = shared_.port.client_memory;
  return memory.tight() ? ClientMemory::kSmallBytes : std::min(kMaxUnsentBytes, memory.limit() / 8);
}

void Connection::Pump() {
  if (!socket_.is_open()) return;
  if (stopping_) {
    TakeTurn();
  } else if (!awaiting_turn_ && !in_engine() && unsent() < MostUnsent()) {
    session_.input_bytes() <= cheap_input_bytes_ ? TakeTurn() : AwaitTurn();
  }
  Transfer();
}

// Runs commands and writes their replies, until the engine or the client has to be waited for.
void Connection::TakeTurn() {
  if (in_engine()) return;
  NoteAuthority();
  const size_t input_bytes = session_.input_bytes();
  // The last turn has no limit, so that every command that has run is answered.
  const size_t turn_end = stopping_ ? kMaxUnsentBytes : unsent() + kReplyBytesPerTurn;
  const size_t most_unsent = std::min(turn_end, MostUnsent());
  while (!in_engine() && Advance(most_unsent)) {
    Submit();
    // A request that has used up its budget has also used up the turn.
    if (!in_engine() && answered < operations.size() && !stopping_) break;
  }
  cheap_input_bytes_ = unsent() >= most_unsent ? 0 : std::max(cheap_input_bytes_, 2 * input_bytes);
}

void Connection::AwaitTurn() {
  if (std::exchange(awaiting_turn_, true)) return;
  shared_.awaiting_turn.push_back(shared_from_this());
  if (shared_.awaiting_turn.size() == 1) PostNextTurn(shared_);
}

// A connection stays in the queue during its turn, so one handler is posted while there are any.
void Connection::PostNextTurn(Shared& shared) {
  asio::post(shared.awaiting_turn.front()->socket_.get_executor(), [&shared] {
    Connection& next = *shared.awaiting_turn.front();
    next.awaiting_turn_ = false;
    if (next.socket_.is_open()) {
      next.TakeTurn();
      next.Transfer();
    }
    shared.awaiting_turn.pop_front();
    if (!shared.awaiting_turn.empty()) PostNextTurn(shared);
  });
}

// Sends what there is to send, and then closes the connection or reads on.
void Connection::Transfer() {
  Write();
  if (!socket_.is_open()) return;
  buffers_.Set(shared_.port.client_memory, output_.size() + session_.input_bytes());
  session_.NoteUnsent(unsent());
  const bool has_work = !session_.idle() || (session_.backlog_bytes() > 0 && !session_.leaving());
  if (has_work && !in_engine() && unsent() < MostUnsent()) AwaitTurn();

  const bool all_sent = !has_work && !in_engine() && unsent() == 0;
  if ((stopping_ && !in_engine()) || (all_sent && input_ended_)) return Close();
  if (all_sent && session_.leaving()) Linger();
  Read();
}

void Connection::Stop() {
  stopping_ = true;
  Pump();
}

void Connection::Review() {
  const Client& client = session_.client();
  if (client.caller == nullptr || (tls_ && !tls_->established())) {
    if (std::chrono::steady_clock::now() - client.since > kTimeToLogIn) Close();
  } else if (client.caller->revoked || shared_.port.client_memory.tight()) {
    Pump();
  }
}

bool Connection::Advance(size_t most_unsent) {
  if (!tls_) return session_.Advance(output_, sent_ + most_unsent, *this);
  std::string plain;
  const bool submit = session_.Advance(plain, most_unsent - std::min(most_unsent, unsent()), *this);
  tls_->Encrypt(plain, output_);
  return submit;
}

// A client that has once been served by a leader is never given a replica's older data.
void Connection::NoteAuthority() {
  if (needs != Authority::kLeader) needs = std::max(needs, shared_.engine.authority());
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
  MethodMetrics& metrics = may_wait() ? shared_.blocking_metrics : shared_.port.metrics;
  metrics.Observe(status.ok() ? first_refusal : status.code(),
                  std::chrono::steady_clock::now() - submitted_);
  NoteAuthority();
  session_.Finish(*this, status);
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
    error ? EndInput() : Receive({chunk_.data(), size});
    Pump();
  });
}

void Connection::Receive(std::string_view bytes) {
  if (!tls_) return session_.Receive(bytes);
  std::string plain;
  const absl::StatusOr<bool> more = tls_->Decrypt(bytes, plain, output_);
  if (!more.ok()) {
    shared_.port.access.NoteRefusal(session_.client().address,
                                    std::string(more.status().message()));
    Write();  // The alert that says why.
    return Close();
  }
  session_.Receive(plain);
  if (!*more) EndInput();
}

// A client that has only closed its own half still gets its replies, but takes no member that comes
// later: it may well be gone.
void Connection::EndInput() {
  input_ended_ = true;
  CancelWait();
}

// Returns whether the socket took anything.
bool Connection::Send() {
  asio::error_code error;
  const size_t taken = socket_.write_some(asio::buffer(output_) + sent_, error);
  if (error && error != asio::error::would_block) Close();
  sent_ += taken;
  if (sent_ >= unsent()) {
    output_.erase(0, std::exchange(sent_, 0));
    Trim(output_);
  }
  return taken > 0;
}

void Connection::Write() {
  if (unsent() == 0) return;
  if (!writing_) {
    Send();
    if (unsent() == 0 || !socket_.is_open()) return;

    writing_ = true;
    CloseAfter(kPatience);
    socket_.async_wait(Socket::wait_write, [this, self = shared_from_this()](asio::error_code) {
      writing_ = false;
      deadline_.expires_at(asio::steady_timer::time_point::max());
      Pump();
    });
  }
  if (unsent() >= MostUnsent()) CloseAfter(kPatienceWhenFull);
}

// Closing with input unread would reset the connection, and could lose the last reply.
void Connection::Linger() {
  if (std::exchange(lingering_, true)) return;
  if (tls_) tls_->Shutdown(output_);
  Write();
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
    if (!cancelled && deadline_.expiry() <= std::chrono::steady_clock::now()) OnDeadline();
  });
}

// The kernel reports room only once there is plenty, so a slow reader may well have made some.
void Connection::OnDeadline() {
  if (lingering_ || unsent() == 0 || !Send()) return Close();
  deadline_.expires_at(asio::steady_timer::time_point::max());
  if (unsent() > 0) CloseAfter(kPatience);
  Pump();
}

void Connection::Close() {
  asio::error_code gone;
  socket_.close(gone);
  deadline_.cancel();
  CancelWait();
}

}  // namespace rung::service::resp

#include "service/http/connection.h"

#include <sstream>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "service/http/connect_errors.h"

namespace rung::service::http {
namespace {

// A request has this long to arrive, and a second more for so many bytes of its body.
constexpr size_t kSecondsToReceive = 10;
constexpr size_t kLeastBytesPerSecond = 64 << 10;
// Longer than the minute for which common proxies reuse a connection.
constexpr size_t kSecondsIdle = 75;
constexpr size_t kSecondsToTakeOutput = 60;
constexpr size_t kSecondsToLinger = 2;
// Reading pauses while this much input waits behind a response.
constexpr size_t kMaxBacklogBytes = 64 << 10;

std::string PeerOf(const Socket& socket) {
  asio::error_code gone;
  return (std::ostringstream() << socket.remote_endpoint(gone)).str();
}

void ClearAndTrim(std::string& buffer) {
  buffer.clear();
  if (buffer.capacity() > 4096) buffer.shrink_to_fit();
}

}  // namespace

Connection::Connection(Socket socket, HttpLoop& loop, HttpLoop::Connections::iterator place)
    : loop_(loop), place_(place), socket_(std::move(socket)), peer_(PeerOf(socket_)) {
  asio::error_code gone;  // The first read will say so too.
  socket_.non_blocking(true, gone);
  if (const CallManager* calls = loop.options().calls) {
    if (const auto identity = calls->access().tls()) tls_.emplace(*identity);
  }
}

void Connection::Enter(Phase phase) {
  phase_ = phase;
  seconds_ = 0;
}

// Does whatever can be done now. It starts one request at most, so others get their turn.
void Connection::Pump() {
  if (pumping_ || !socket_.is_open()) return;
  pumping_ = true;
  Write();
  const auto has_input_to_parse = [this] {
    return socket_.is_open() && phase_ <= Phase::kReceiving && !writing_ && !input_.empty();
  };
  if (has_input_to_parse()) {
    ReceiveRequest();
    Write();
  }
  pumping_ = false;
  if (!socket_.is_open()) return;

  if (phase_ == Phase::kIdle && has_input_to_parse()) {
    loop_.Post([self = shared_from_this()] { self->Pump(); });
  } else if (input_ended_) {
    // A client that has only closed its own half is answered, but not kept waiting for.
    if (responder_ != nullptr ? responder_->open_ended() : !writing_) return Drop();
  }
  if (!writing_ && phase_ == Phase::kClosing) Linger();
  if (!writing_ && std::exchange(sending_chunk_, false) && responder_) responder_->OnChunkSent();
  if (!socket_.is_open()) return;
  Account();
  Read();
}

void Connection::ReceiveRequest() {
  if (phase_ == Phase::kIdle) Enter(Phase::kReceiving);
  std::optional<Refusal> refusal = parser_.Parse(input_);
  if (input_.empty()) ClearAndTrim(input_);
  parser_.request().client_address = peer_;
  if (!refusal && parser_.has_head() && !parser_.done()) refusal = AdmitBody();
  if (refusal) return Reject(*refusal);
  if (!parser_.done()) return;

  HttpRequest request = parser_.Take();
  wants_body_ = request.method != "HEAD";
  is_http_1_0_ = request.is_http_1_0;
  keep_alive_ = request.keep_alive;
  sent_continue_ = false;
  Enter(Phase::kResponding);
  loop_.options().site->Serve(std::move(request), *this);
}

std::optional<Refusal> Connection::AdmitBody() {
  const HttpRequest& request = parser_.request();
  if (parser_.body_bytes() > ClientMemory::kSmallBytes) {
    absl::Status status = loop_.options().site->AdmitLargeBody(request);
    status.Update(loop_.options().client_memory.CheckRoom(parser_.body_bytes()));
    if (!status.ok()) return Refusal{.error = status};
  }
  if (request.Header("expect") && !request.is_http_1_0 && !std::exchange(sent_continue_, true)) {
    plain_output() += "HTTP/1.1 100 Continue\r\n\r\n";
  }
  return std::nullopt;
}

// For a request that was not read to its end, so that nothing can follow it.
void Connection::Reject(const Refusal& refusal) {
  wants_body_ = parser_.Take().method != "HEAD";
  keep_alive_ = false;
  Refuse(refusal);
}

void Connection::Refuse(const Refusal& refusal) {
  const bool needs_token = absl::IsUnauthenticated(refusal.error);
  Respond({refusal.status.empty() ? HttpStatusOf(refusal.error) : refusal.status,
           "application/json", ErrorJson(refusal.error),
           needs_token ? "WWW-Authenticate: Bearer\r\n" : refusal.headers});
}

void Connection::Respond(const HttpResponse& response) {
  AppendHead(response, "Content-Length: ");
  std::string& out = plain_output();
  absl::StrAppend(&out, response.body.size(), "\r\n\r\n");
  if (wants_body_ && !response.status.starts_with("304")) out += response.body;
  EndResponse();
}

// HTTP/1.0, which nginx speaks to a backend by default, has no chunks: the close ends the stream.
void Connection::BeginStream(std::string_view content_type) {
  if (is_http_1_0_) keep_alive_ = false;
  AppendHead({"200 OK", content_type, {}, "X-Accel-Buffering: no\r\n"},
             is_http_1_0_ ? "\r\n" : "Transfer-Encoding: chunked\r\n\r\n");
  Pump();
}

void Connection::SendChunk(std::string_view prefix, std::string_view bytes) {
  AppendChunk(prefix, bytes);
  sending_chunk_ = true;
  Pump();
}

void Connection::EndStream(std::string_view last_chunk) {
  AppendChunk("", last_chunk);
  AppendChunk("", "");
  EndResponse();
}

void Connection::AppendChunk(std::string_view prefix, std::string_view bytes) {
  std::string& out = plain_output();
  if (!is_http_1_0_) absl::StrAppend(&out, absl::Hex(prefix.size() + bytes.size()), "\r\n");
  out.append(prefix).append(bytes).append(is_http_1_0_ ? "" : "\r\n");
}

void Connection::AppendHead(const HttpResponse& response, std::string_view framing) {
  keep_alive_ = keep_alive_ && loop_.keeps_alive();
  std::string& out = plain_output();
  out.append("HTTP/1.1 ").append(response.status);
  out.append("\r\nContent-Type: ").append(response.content_type);
  out.append("\r\nX-Content-Type-Options: nosniff\r\n").append(response.headers);
  if (!keep_alive_) out += "Connection: close\r\n";
  if (keep_alive_ && is_http_1_0_) out += "Connection: keep-alive\r\n";
  out += framing;
}

void Connection::EndResponse() {
  responder_ = nullptr;
  sending_chunk_ = false;
  Enter(keep_alive_ && loop_.keeps_alive() ? Phase::kIdle : Phase::kClosing);
  Pump();
}

void Connection::Account() {
  const size_t body_bytes = parser_.request().body.size();
  memory_.Set(loop_.options().client_memory, input_.size() + body_bytes + output_.size());
  const bool slow = writing_ || body_bytes > ClientMemory::kSmallBytes;
  if (std::exchange(slow_, slow) == slow) return;
  slow ? loop_.slow_clients().Add(*this) : loop_.slow_clients().Remove(*this);
}

void Connection::Tick() {
  ++seconds_;
  if (stopping_) return Drop();
  if (writing_) {
    if (seconds_ > kSecondsToTakeOutput) Drop();
  } else if (phase_ == Phase::kReceiving) {
    const size_t earned = parser_.request().body.size() / kLeastBytesPerSecond;
    if (seconds_ <= kSecondsToReceive + earned) return;
    if (input_.empty() && parser_.request().method.empty()) return Drop();
    Reject({"408 Request Timeout",
            absl::DeadlineExceededError(absl::StrFormat(
                "the request took over %d s to arrive; check its Content-Length", seconds_ - 1))});
  } else if (phase_ != Phase::kResponding) {
    if (seconds_ > (phase_ == Phase::kIdle ? kSecondsIdle : kSecondsToLinger)) Drop();
  }
}

void Connection::Stop() {
  stopping_ = true;
  if (!writing_) Drop();
}

void Connection::Drop() {
  if (!socket_.is_open()) return;
  asio::error_code gone;
  socket_.close(gone);
  loop_.Forget(place_);
  if (slow_) loop_.slow_clients().Remove(*this);
  if (responder_ != nullptr) std::exchange(responder_, nullptr)->OnClientGone();
}

void Connection::Read() {
  if (reading_ || input_ended_ || input_.size() >= kMaxBacklogBytes) return;
  reading_ = true;
  socket_.async_read_some(asio::buffer(chunk_), [this, self = shared_from_this()](
                                                    const asio::error_code& error, size_t size) {
    reading_ = false;
    OnRead(error, {chunk_.data(), size});
    Pump();
  });
}

void Connection::OnRead(const asio::error_code& error, std::string_view bytes) {
  if (error && error != asio::error::eof) return Drop();
  if (error) input_ended_ = true;
  if (error || phase_ >= Phase::kClosing) return;
  if (!tls_) return void(input_ += bytes);
  const absl::StatusOr<bool> more = tls_->Decrypt(bytes, input_, output_);
  if (more.ok()) return void(input_ended_ = !*more);
  loop_.options().calls->access().NoteRefusal(peer_, std::string(more.status().message()));
  Write();  // The alert that says why.
  Drop();
}

void Connection::Write() {
  if (!unencrypted_.empty()) {
    tls_->Encrypt(unencrypted_, output_);
    ClearAndTrim(unencrypted_);
  }
  if (writing_ || unsent() == 0) return;
  asio::error_code error;
  sent_ += socket_.write_some(asio::buffer(output_) + sent_, error);
  if (error && error != asio::error::would_block) return Drop();
  if (unsent() == 0) {
    sent_ = 0;
    return ClearAndTrim(output_);
  }
  writing_ = true;
  seconds_ = 0;
  socket_.async_wait(Socket::wait_write, [this, self = shared_from_this()](asio::error_code) {
    writing_ = false;
    Pump();
  });
}

// Closing with input unread would reset the connection, and could lose the last response.
void Connection::Linger() {
  if (tls_) tls_->Shutdown(output_);
  Write();
  asio::error_code gone;
  socket_.shutdown(Socket::shutdown_send, gone);
  ClearAndTrim(input_);
  Enter(Phase::kLingering);
}

}  // namespace rung::service::http

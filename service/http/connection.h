// One client of an HTTP port: reads its requests, gives them to the site one at a time, and writes
// the responses. It reads on during a response, to notice a client that leaves. It lives as long as
// a read, a write or a call is under way. Not thread-safe.
#pragma once

#include <array>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "service/access/tls.h"
#include "service/http/http_loop.h"
#include "service/http/message.h"
#include "service/http/request_parser.h"

namespace rung::service::http {

using Socket = asio::basic_stream_socket<asio::ip::tcp, asio::io_context::executor_type>;

// Whoever owes a connection its response.
class Responder {
 public:
  virtual ~Responder() = default;

  // Whether the response may be long in coming, or in ending.
  virtual bool open_ended() const = 0;
  // The socket has taken the last chunk.
  virtual void OnChunkSent() {}
  // The connection has closed before the end of the response, and will write nothing more.
  virtual void OnClientGone() = 0;
};

class Connection final : public std::enable_shared_from_this<Connection>, public SlowClient {
 public:
  Connection(Socket socket, HttpLoop& loop, HttpLoop::Connections::iterator place);

  HttpLoop& loop() const { return loop_; }

  void Start() { Pump(); }
  // Call once a second: ends a connection that has taken too long.
  void Tick();
  // Closes now, or by the next Tick if there is more to send.
  void Stop();
  void Drop() override;

  // Each request gets Respond, or Refuse, or a stream. `responder` is forgotten at the end of that.
  void Await(Responder& responder) { responder_ = &responder; }
  void Respond(const HttpResponse& response);
  void Refuse(const Refusal& refusal);
  void BeginStream(std::string_view content_type);
  void SendChunk(std::string_view prefix, std::string_view bytes);
  void EndStream(std::string_view last_chunk);

 private:
  enum class Phase {
    kIdle,        // Between two requests.
    kReceiving,   // A request, or the first handshake, is on its way in.
    kResponding,  // The site has it.
    kClosing,     // The last response is on its way out.
    kLingering,   // It is out, and the client should close.
  };

  void Enter(Phase phase);
  void Pump();
  void ReceiveRequest();
  std::optional<Refusal> AdmitBody();
  void Reject(const Refusal& refusal);
  void AppendHead(const HttpResponse& response, std::string_view framing);
  void AppendChunk(std::string_view prefix, std::string_view bytes);
  void EndResponse();
  void Account();

  void Read();
  void OnRead(const asio::error_code& error, std::string_view bytes);
  void Write();
  void Linger();

  size_t unsent() const { return output_.size() - sent_; }
  // Where to append what is to be sent.
  std::string& plain_output() { return tls_ ? unencrypted_ : output_; }

  HttpLoop& loop_;
  const HttpLoop::Connections::iterator place_;
  Socket socket_;
  const std::string peer_;
  std::optional<TlsFilter> tls_;
  RequestParser parser_;
  ClientMemory::Share memory_;

  Phase phase_ = Phase::kReceiving;
  size_t seconds_ = 0;  // In this phase, or since the client last took some output.
  Responder* responder_ = nullptr;
  // Of the request being served.
  bool wants_body_ = true;
  bool is_http_1_0_ = false;
  bool keep_alive_ = false;
  bool sent_continue_ = false;
  bool sending_chunk_ = false;

  std::string input_;
  std::string unencrypted_;
  std::string output_;  // As it goes on the wire.
  size_t sent_ = 0;
  bool pumping_ = false;
  bool reading_ = false;
  bool writing_ = false;  // Waiting for room in the socket.
  bool slow_ = false;     // Among the loop's slow clients.
  bool input_ended_ = false;
  bool stopping_ = false;
  std::array<char, 8 << 10> chunk_;
};

}  // namespace rung::service::http

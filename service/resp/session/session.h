// One client's conversation, without its socket: bytes go in, and requests for the engine and
// replies come out. Not thread-safe.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "service/engine/request.h"
#include "service/resp/protocol/parser.h"
#include "service/resp/session/client.h"
#include "service/resp/session/reply_queue.h"

namespace rung::service::resp {

class Session {
 public:
  // The client is listed in `port` while the session lasts.
  Session(Port& port, std::string address);
  ~Session() { port_.clients.erase(client_.id); }

  // May be called while a request is with the engine.
  void Receive(std::string_view bytes);
  // How much of it has not been looked at yet.
  size_t backlog_bytes() const { return backlog_.size(); }

  // Writes the replies that are ready, until `out` has `limit` bytes. Returns true if it has filled
  // in `request` instead: submit that, and call Finish before advancing again.
  bool Advance(std::string& out, size_t limit, Request& request);
  void Finish(const Request& request, const absl::Status& status);

  // Whether each complete command has its reply, as of the last Advance.
  bool idle() const { return replies_.empty(); }
  // After QUIT, a malformed frame, a refusal or a cancelled wait.
  bool leaving() const { return client_.leaving; }
  const Client& client() const { return client_; }
  // The bytes of commands that have yet to be answered, and of watched keys.
  size_t input_bytes() const;
  // For CLIENT LIST.
  void NoteUnsent(size_t bytes);

 private:
  bool AdvanceToEngine(std::string& out, size_t limit, Request& request);
  void ReadCommands();
  absl::Status CheckMayStay() const;
  void Dismiss(absl::Status why);

  Port& port_;
  Client client_;
  Parser parser_;
  std::vector<std::string_view> words_;
  // The replies point into `input_`, so what arrives meanwhile waits in `backlog_`.
  std::string backlog_;
  std::string input_;
  size_t parsed_bytes_ = 0;
  size_t watched_bytes_ = 0;  // At most, as of the last request: the engine changes the keys.
  int commands_before_auth_ = 0;
  // The node could not serve a request, so the connection ends and the client looks for a leader.
  // The commands that it has sent are refused first, as many clients repeat all of a pipeline that
  // is cut short, the writes in doubt included.
  bool unavailable_ = false;
  ReplyQueue replies_;
};

}  // namespace rung::service::resp

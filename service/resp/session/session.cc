#include "service/resp/session/session.h"

#include <utility>

#include "core/base/reason.h"
#include "service/resp/commands/table.h"
#include "service/resp/session/trim.h"

namespace rung::service::resp {
namespace {

// Bounds how many commands go into one request.
constexpr size_t kBytesReadTogether = 128 << 10;
constexpr size_t kMostBytesBeforeAuth = 16 << 10;
constexpr int kMostCommandsBeforeAuth = 32;

absl::Status AuthRequired() { return absl::UnauthenticatedError("Authentication required."); }

}  // namespace

Session::Session(Port& port, std::string address)
    : port_(port), client_{.id = ++port.total_clients, .address = std::move(address)} {
  if (!port_.access.needs_token()) replies_.set_caller(client_.caller = &kAnonymous);
  port_.clients[client_.id] = &client_;
}

void Session::Receive(std::string_view bytes) {
  if (!client_.leaving) backlog_ += bytes;
}

size_t Session::input_bytes() const {
  const size_t queued = client_.transaction ? client_.transaction->bytes() : 0;
  return backlog_.size() + input_.size() + queued + watched_bytes_;
}

void Session::NoteUnsent(size_t bytes) {
  client_.input_bytes = input_bytes();
  client_.output_bytes = bytes;
}

bool Session::Advance(std::string& out, size_t limit, Request& request) {
  while (AdvanceToEngine(out, limit, request)) {
    if (!unavailable_) return true;
    replies_.Refuse(ErrorFor(Reason::kNotLeader, "this connection is closing; connect again"));
  }
  if (unavailable_ && idle() && backlog_.empty()) client_.leaving = true;
  return false;
}

bool Session::AdvanceToEngine(std::string& out, size_t limit, Request& request) {
  while (!replies_.Advance(out, limit, request)) {
    if (!replies_.empty()) return false;
    input_.erase(0, std::exchange(parsed_bytes_, 0));
    Trim(input_);
    watched_bytes_ = client_.watched.size() * kMaxKeyBytes;
    if (client_.leaving) return false;
    if (absl::Status allowed = CheckMayStay(); !allowed.ok()) {
      input_.clear();
      client_.transaction.reset();
      Dismiss(std::move(allowed));
      continue;
    }
    if (backlog_.empty()) return false;
    input_.append(backlog_, 0, kBytesReadTogether);
    backlog_.erase(0, kBytesReadTogether);
    Trim(backlog_);
    ReadCommands();
  }
  return true;
}

void Session::Finish(const Request& request, const absl::Status& status) {
  if (status.ok()) {
    replies_.set_answered(request.answered);
  } else if (absl::IsCancelled(status)) {
    replies_.Clear();
    client_.leaving = true;
  } else {
    replies_.Refuse(status);
    unavailable_ = absl::IsUnavailable(status);
  }
}

// Between requests, when all that is left of the input is an incomplete command.
absl::Status Session::CheckMayStay() const {
  if (client_.caller == nullptr) {
    return input_.size() <= kMostBytesBeforeAuth ? absl::OkStatus() : AuthRequired();
  }
  if (client_.caller->revoked) return TokenRevoked();
  return port_.client_memory.CheckRoom(input_bytes() - backlog_.size());
}

void Session::Dismiss(absl::Status why) {
  replies_.Add(client_.protocol, [why = std::move(why)](Writer& out) { WriteError(out, why); });
  client_.leaving = true;
}

void Session::ReadCommands() {
  const Context context{port_, client_, replies_};
  client_.last_command = std::chrono::steady_clock::now();
  while (!client_.leaving) {
    const absl::StatusOr<size_t> size =
        parser_.Parse(std::span(input_).subspan(parsed_bytes_), words_);
    if (!size.ok()) Dismiss(size.status());
    if (size.value_or(0) == 0) break;
    parsed_bytes_ += *size;
    if (words_.empty()) continue;
    Dispatch(words_, context);
    if (client_.caller == nullptr && ++commands_before_auth_ == kMostCommandsBeforeAuth) {
      Dismiss(AuthRequired());
    }
  }
  words_.clear();
  Trim(words_);
}

}  // namespace rung::service::resp

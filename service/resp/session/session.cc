#include "service/resp/session/session.h"

#include <utility>

#include "service/resp/commands/table.h"
#include "service/resp/session/trim.h"

namespace rung::service::resp {
namespace {

// Bounds how many commands go into one request, and so how long that holds the engine.
constexpr size_t kBytesReadTogether = 128 << 10;

}  // namespace

Session::Session(Port& port, std::string address)
    : port_(port), client_{.id = ++port.total_clients, .address = std::move(address)} {
  port_.clients[client_.id] = &client_;
}

void Session::Receive(std::string_view bytes) {
  if (!client_.leaving) backlog_ += bytes;
}

bool Session::Advance(std::string& out, size_t limit, Request& request) {
  while (!pipeline_.Advance(out, limit, request)) {
    if (!pipeline_.empty()) return false;
    input_.erase(0, std::exchange(parsed_bytes_, 0));
    Trim(input_);
    if (backlog_.empty() || client_.leaving) return false;
    input_.append(backlog_, 0, kBytesReadTogether);
    backlog_.erase(0, kBytesReadTogether);
    Trim(backlog_);
    ReadCommands();
  }
  return true;
}

void Session::Finish(const absl::Status& status) {
  if (absl::IsCancelled(status)) {
    pipeline_.Clear();
    client_.leaving = true;
  } else if (!status.ok()) {
    pipeline_.Refuse(status);
  }
}

void Session::ReadCommands() {
  const Context context{port_, client_, pipeline_};
  while (!client_.leaving) {
    const absl::StatusOr<size_t> size =
        parser_.Parse(std::span(input_).subspan(parsed_bytes_), words_);
    if (!size.ok()) {
      pipeline_.Add(client_.protocol,
                    [error = size.status()](Writer& out) { WriteError(out, error); });
      client_.leaving = true;
    }
    if (size.value_or(0) == 0) break;
    parsed_bytes_ += *size;
    if (!words_.empty()) Dispatch(words_, context);
  }
  words_.clear();
  Trim(words_);
}

}  // namespace rung::service::resp

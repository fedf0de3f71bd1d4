#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "core/base/limits.h"
#include "service/http/message.h"

namespace rung::service::http {

inline constexpr size_t kMaxHeadBytes = 16 << 10;
// JSON takes more room than the message that it stands for.
inline constexpr size_t kMaxBodyBytes = 2 * kMaxRequestBytes;

// Reads the HTTP/1 requests of one connection, one after another.
class RequestParser {
 public:
  RequestParser();
  ~RequestParser();

  // Removes from `input` what it can, up to the end of a request. After a refusal it is of no use.
  std::optional<Refusal> Parse(std::string& input);

  bool has_head() const;
  bool done() const;
  // As far as it has come.
  HttpRequest& request() { return request_; }
  // Once it has the head: the least that the body will be.
  size_t body_bytes() const;
  // Once it is done. The next request starts afresh.
  HttpRequest Take();

 private:
  struct State;

  HttpRequest request_;
  std::unique_ptr<State> state_;
};

}  // namespace rung::service::http

#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace rung::service {

inline constexpr char kTraceHeader[] = "traceparent";

// What authentication, admission and forwarding need to know of a call, whichever transport it came
// by. Header names are in lower case, and values last as long as the call.
class CallContext {
 public:
  virtual ~CallContext() = default;

  // The header's first value.
  virtual std::optional<std::string_view> Header(std::string_view name) const = 0;
  virtual size_t CountHeader(std::string_view name) const = 0;
  // The client's address, for the log.
  virtual std::string peer() const = 0;
  // The largest time point, if the client set none.
  virtual std::chrono::system_clock::time_point deadline() const = 0;
};

}  // namespace rung::service

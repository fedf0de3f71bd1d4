#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "core/base/bytes.h"

namespace rung {

// Named strings that travel with a task. They are packed, so that many small ones take little more
// memory than their text.
class TaskHeaders {
 public:
  struct Header {
    std::string_view name;
    std::string_view value;
  };

  // Fails with InvalidArgument. The names must be distinct.
  static absl::Status Check(std::span<const Header> headers);

  TaskHeaders() = default;
  // `traceparent` is added too, if it is a W3C trace context and no header has that name.
  TaskHeaders(std::span<const Header> headers, std::string_view traceparent);

  // In order of name.
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (ByteReader in(packed_); !in.empty();) visit(Header{in.Bytes(), in.Bytes()});
  }

  bool operator==(const TaskHeaders&) const = default;
  size_t reply_size() const;

  // Empty if there are none.
  std::string_view packed() const { return packed_; }
  static std::optional<TaskHeaders> FromPacked(std::string_view packed);

 private:
  std::string packed_;
};

}  // namespace rung

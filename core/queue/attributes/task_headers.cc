#include "core/queue/attributes/task_headers.h"

#include <algorithm>
#include <vector>

#include "core/base/limits.h"
#include "core/keyspace/reply_size.h"
#include "core/queue/policy/limits.h"

namespace rung {
namespace {

constexpr std::string_view kTraceparent = "traceparent";

// A version, a trace id, a span id and flags, in hexadecimal.
bool IsTraceparent(std::string_view text) {
  constexpr std::string_view kForm = "xx-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-xxxxxxxxxxxxxxxx-xx";
  return std::ranges::equal(text, kForm, [](char c, char form) {
    return form == '-' ? c == '-' : (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');
  });
}

}  // namespace

absl::Status TaskHeaders::Check(std::span<const Header> headers) {
  size_t bytes = 0;
  for (const auto& [name, value] : headers) {
    if (name.empty()) return absl::InvalidArgumentError("headers has an empty name");
    bytes += name.size() + value.size();
  }
  return CheckBytes("headers", bytes, kMaxTaskHeaderBytes);
}

TaskHeaders::TaskHeaders(std::span<const Header> headers, std::string_view traceparent) {
  if (headers.empty() && traceparent.empty()) return;
  std::vector<Header> sorted(headers.begin(), headers.end());
  if (IsTraceparent(traceparent) && std::ranges::count(sorted, kTraceparent, &Header::name) == 0) {
    sorted.push_back({kTraceparent, traceparent});
  }
  std::ranges::sort(sorted, {}, &Header::name);
  ByteWriter out;
  for (const auto& [name, value] : sorted) out.Bytes(name).Bytes(value);
  packed_ = out.str();
}

size_t TaskHeaders::reply_size() const {
  size_t bytes = 0;
  ForEach([&](const Header& header) {
    bytes += FramedSize(ReplySize(header.name) + ReplySize(header.value));
  });
  return bytes;
}

std::optional<TaskHeaders> TaskHeaders::FromPacked(std::string_view packed) {
  ByteReader in(packed);
  while (!in.empty()) {
    in.Bytes();
    in.Bytes();
  }
  TaskHeaders headers;
  headers.packed_ = packed;
  return in.ok() ? std::optional(headers) : std::nullopt;
}

}  // namespace rung

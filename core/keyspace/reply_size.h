// How much of a reply a result takes, worked out from its type. This is what keeps replies within
// their budget and their memory in the account, so no command estimates its own.
//
// Numbers, text, optionals and lists need nothing. A struct that holds text or lists names all of
// its fields, and a command whose result has one that does not will not compile:
//
//   auto reply_fields() const { return std::tie(entries, total, next_page_token); }
//
// A container that knows its size without a walk has `size_t reply_size() const` instead.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <type_traits>

namespace rung {

// The least that an operation is charged, for its place in a batch.
inline constexpr size_t kSmallReplyBytes = 64;

// A field's tag and a varint.
constexpr size_t NumberSize(uint64_t number) { return 2 + std::bit_width(number) / 7 + 1; }
constexpr size_t FramedSize(size_t bytes) { return NumberSize(bytes) + bytes; }

// No less than `value` takes as a field in Protobuf.
template <typename T>
size_t ReplySize(const T& value) {
  if constexpr (requires { value.reply_size(); }) {
    return FramedSize(value.reply_size());
  } else if constexpr (requires { value.reply_fields(); }) {
    const auto add_up = [](const auto&... fields) { return (ReplySize(fields) + ...); };
    return FramedSize(std::apply(add_up, value.reply_fields()));
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    return FramedSize(std::string_view(value).size());
  } else if constexpr (requires { *value; }) {
    return value ? ReplySize(*value) : FramedSize(0);
  } else if constexpr (requires { value.begin(); }) {
    size_t bytes = 0;
    for (const auto& item : value) bytes += ReplySize(item);
    return FramedSize(bytes);
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return NumberSize(static_cast<uint64_t>(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    return FramedSize(sizeof(T));
  } else {
    static_assert(std::is_trivially_copyable_v<T>, "give this struct reply_fields()");
    return FramedSize(2 * sizeof(T));
  }
}

}  // namespace rung

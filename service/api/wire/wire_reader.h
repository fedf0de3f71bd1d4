#pragma once

#include <google/protobuf/arena.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "core/base/bytes.h"
#include "service/api/wire/wire_tag.h"

namespace rung::service {

// Reads a Protobuf message in place, with no object for it, as WireWriter writes one.
//
// It knows only the usual form, in which fields come once each and in order of number. Each call
// takes its field if that is next, and otherwise gives the default. Unless done() holds afterwards,
// drop what was read and leave the message to Protobuf, which also says what is wrong with it.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : in_(bytes) {}

  int64_t Integer(int field) { return Take(field, WireType::kVarint) ? in_.Varint() : 0; }
  double Double(int field) {
    return Take(field, WireType::kFixed64) ? std::bit_cast<double>(in_.Fixed64()) : 0;
  }
  // A bytes field, or a message.
  [[gnu::always_inline]] std::optional<std::string_view> Bytes(int field) {
    return Take(field, WireType::kSized) ? std::optional(in_.Bytes()) : std::nullopt;
  }
  std::string_view Text(int field) {
    if (!Take(field, WireType::kSized)) return {};
    const std::string_view text = in_.Bytes();
    const auto is_ascii = [](char byte) { return (byte & 0x80) == 0; };
    Expect(std::ranges::all_of(text, is_ascii) || utf8::is_valid(text));
    return text;
  }
  // Of up to `most` numbers.
  std::span<const int64_t> Packed(int field, size_t most, google::protobuf::Arena& arena) {
    if (!Take(field, WireType::kSized)) return {};
    int64_t* values = google::protobuf::Arena::CreateArray<int64_t>(&arena, most);
    size_t count = 0;
    ByteReader packed(in_.Bytes());
    while (!packed.empty() && count < most) values[count++] = packed.Varint();
    Expect(packed.done());
    return {values, count};
  }

  // The number and the bytes of the next field, which should be a message.
  std::pair<uint64_t, std::string_view> AnyMessage() {
    const uint64_t tag = in_.Varint();
    Expect(static_cast<WireType>(tag & 7) == WireType::kSized);
    return {tag >> 3, in_.Bytes()};
  }

  void Expect(bool usual) { usual_ &= usual; }
  bool done() const { return usual_ && in_.done(); }

 private:
  bool Take(int field, WireType type) {
    if (in_.Peek() != WireTag(field, type)) return false;
    in_.Byte();
    return true;
  }

  ByteReader in_;
  bool usual_ = true;
};

}  // namespace rung::service

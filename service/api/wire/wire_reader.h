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
    return Take(field, WireType::kSized) ? std::optional(Sized()) : std::nullopt;
  }
  std::string_view Text(int field) {
    if (!Take(field, WireType::kSized)) return {};
    const std::string_view text = Sized();
    const auto is_ascii = [](char byte) { return (byte & 0x80) == 0; };
    Expect(std::ranges::all_of(text, is_ascii) || utf8::is_valid(text));
    return text;
  }
  // Of up to `most` numbers.
  std::span<const int64_t> Packed(int field, size_t most, google::protobuf::Arena& arena) {
    if (!Take(field, WireType::kSized)) return {};
    int64_t* values = google::protobuf::Arena::CreateArray<int64_t>(&arena, most);
    size_t count = 0;
    ByteReader packed(Sized());
    while (!packed.empty() && count < most) values[count++] = packed.Varint();
    Expect(packed.done());
    return {values, count};
  }

  // The number and the bytes of the next field, which should be a message.
  std::pair<uint64_t, std::string_view> AnyMessage() {
    const uint64_t tag = Varint32();
    Expect(static_cast<WireType>(tag & 7) == WireType::kSized);
    return {tag >> 3, Sized()};
  }

  void Expect(bool usual) { usual_ &= usual; }
  bool done() const { return usual_ && in_.done(); }

 private:
  // Inlined by force, so that the tag is a constant and one branch is left.
  [[gnu::always_inline]] bool Take(int field, WireType type) {
    const uint64_t tag = WireTag(field, type);
    if (tag >= 0x80) return TakeLongTag(tag);
    if (in_.Peek() != tag) return false;
    in_.Byte();
    return true;
  }
  // From field 16 on, a tag takes several bytes, and the first does not tell the fields apart.
  bool TakeLongTag(uint64_t tag) {
    WireReader ahead = *this;
    if (ahead.Varint32() != tag) return false;
    *this = ahead;
    return true;
  }

  // A tag or a length. Protobuf refuses one of more than five bytes, whatever its value.
  [[gnu::always_inline]] uint64_t Varint32() {
    if (in_.Peek() < 0x80) return in_.Byte();
    uint64_t value = 0;
    for (int shift = 0; shift < 35; shift += 7) {
      const uint64_t byte = in_.Byte();
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    usual_ = false;
    return 0;
  }
  [[gnu::always_inline]] std::string_view Sized() { return in_.Raw(Varint32()); }

  ByteReader in_;
  bool usual_ = true;
};

}  // namespace rung::service

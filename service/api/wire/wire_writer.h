#pragma once

#include <endian.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/message_lite.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/bytes.h"
#include "service/api/wire/wire_tag.h"

namespace rung::service {

// Writes a Protobuf message field by field, with no object for it. Building those objects would
// cost a leaderboard read more than the read does. As in proto3, default values are left out.
//
// The scalars are inlined by force, so that their tags become constants.
class WireWriter {
 public:
  WireWriter() = default;
  WireWriter(const WireWriter&) = delete;
  WireWriter& operator=(const WireWriter&) = delete;

  [[gnu::always_inline]] void Integer(int field, int64_t value) {
    if (value != 0) next_ = PutVarint(value, Tag(field, WireType::kVarint, 0));
  }
  [[gnu::always_inline]] void Double(int field, double value) {
    if (value == 0) return;
    const uint64_t bits = htole64(std::bit_cast<uint64_t>(value));
    next_ = Raw(&bits, sizeof(bits), Tag(field, WireType::kFixed64, 0));
  }
  // For a string field, the bytes must be UTF-8.
  [[gnu::always_inline]] void Bytes(int field, std::string_view value) {
    if (value.empty()) return;
    next_ = Raw(value.data(), value.size(),
                PutVarint(value.size(), Tag(field, WireType::kSized, value.size())));
  }
  template <typename Integers>
  void Packed(int field, const Integers& values) {
    if (values.empty()) return;
    Nested(field, [&] {
      for (const int64_t value : values) next_ = PutVarint(value, Room(kMostScalarBytes));
    });
  }

  // A message field, which holds what `write_fields` writes.
  template <typename WriteFields>
  void Nested(int field, WriteFields write_fields) {
    // Most lengths take one byte. The fields of a longer message move up afterwards.
    next_ = Tag(field, WireType::kSized, 0) + 1;
    const size_t start = size();
    write_fields();
    const size_t length = size() - start;
    if (length >= 0x80) MoveUp(start, Coded::VarintSize64(length) - 1);
    PutVarint(length, bytes_.data() + start - 1);
  }

  // All the fields of `message`.
  void Fields(const google::protobuf::MessageLite& message) {
    auto* at = reinterpret_cast<uint8_t*>(Room(message.ByteSizeLong()));
    next_ = reinterpret_cast<char*>(message.SerializeWithCachedSizesToArray(at));
  }

  // The same, for fields that another writer has encoded.
  void Fields(std::string_view encoded) {
    next_ = Raw(encoded.data(), encoded.size(), Room(encoded.size()));
  }

  std::string Finish() && {
    bytes_.resize(size());
    return std::move(bytes_);
  }

 private:
  using Coded = google::protobuf::io::CodedOutputStream;

  static constexpr size_t kMostScalarBytes = 16;

  // These two return the end of what they write.
  static char* Raw(const void* bytes, size_t size, char* at) {
    return static_cast<char*>(std::memcpy(at, bytes, size)) + size;
  }
  // Leaves room for a scalar, and `more` bytes.
  [[gnu::always_inline]] char* Tag(int field, WireType type, size_t more) {
    return PutVarint(WireTag(field, type), Room(kMostScalarBytes + more));
  }

  size_t size() const { return next_ - bytes_.data(); }
  [[gnu::always_inline]] char* Room(size_t bytes) {
    if (static_cast<size_t>(end_ - next_) < bytes) Grow(bytes);
    return next_;
  }
  [[gnu::noinline]] void Grow(size_t bytes) {
    const size_t written = size();
    bytes_.resize(std::max(written + bytes, 2 * written) + 128);
    next_ = bytes_.data() + written;
    end_ = bytes_.data() + bytes_.size();
  }
  void MoveUp(size_t start, size_t distance) {
    Room(distance);
    std::memmove(bytes_.data() + start + distance, bytes_.data() + start, size() - start);
    next_ += distance;
  }

  std::string bytes_;
  char* next_ = bytes_.data();
  char* end_ = next_;
};

}  // namespace rung::service

#pragma once

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/message_lite.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

namespace rung::service {

// Writes a Protobuf message field by field, with no object for it. Building those objects would
// cost a leaderboard read more than the read does. As in proto3, default values are left out.
class WireWriter {
 public:
  void Integer(int field, int64_t value) {
    if (value != 0) Keep(Format::WriteInt64ToArray(field, value, Room(kMostScalarBytes)));
  }
  void Double(int field, double value) {
    if (value != 0) Keep(Format::WriteDoubleToArray(field, value, Room(kMostScalarBytes)));
  }
  // For a string field, the bytes must be UTF-8.
  void Bytes(int field, std::string_view value) {
    if (value.empty()) return;
    uint8_t* at = WriteTag(field, Room(kMostScalarBytes + value.size()));
    at = Coded::WriteVarint32ToArray(value.size(), at);
    Keep(Coded::WriteRawToArray(value.data(), static_cast<int>(value.size()), at));
  }
  template <typename Integers>
  void Packed(int field, const Integers& values) {
    if (values.empty()) return;
    Nested(field, [&] {
      for (const int64_t value : values) {
        Keep(Format::WriteInt64NoTagToArray(value, Room(kMostScalarBytes)));
      }
    });
  }

  // A message field, which holds what `write_fields` writes.
  template <typename WriteFields>
  void Nested(int field, WriteFields write_fields) {
    // Most lengths take one byte. The fields of a longer message move up afterwards.
    Keep(WriteTag(field, Room(kMostScalarBytes)) + 1);
    const size_t start = size_;
    write_fields();
    const size_t length = size_ - start;
    if (const size_t extra = Coded::VarintSize32(length) - 1; extra > 0) {
      Keep(Room(extra) + extra);
      std::memmove(At(start + extra), At(start), length);
    }
    Coded::WriteVarint32ToArray(length, At(start - 1));
  }

  // All the fields of `message`.
  void Fields(const google::protobuf::MessageLite& message) {
    Keep(message.SerializeWithCachedSizesToArray(Room(message.ByteSizeLong())));
  }

  std::string Finish() && {
    bytes_.resize(size_);
    return std::move(bytes_);
  }

 private:
  using Coded = google::protobuf::io::CodedOutputStream;
  using Format = google::protobuf::internal::WireFormatLite;

  static constexpr size_t kMostScalarBytes = 16;

  static uint8_t* WriteTag(int field, uint8_t* at) {
    return Format::WriteTagToArray(field, Format::WIRETYPE_LENGTH_DELIMITED, at);
  }

  uint8_t* At(size_t offset) { return reinterpret_cast<uint8_t*>(bytes_.data()) + offset; }
  uint8_t* Room(size_t bytes) {
    if (size_ + bytes > bytes_.size()) [[unlikely]]
      Grow(bytes);
    return At(size_);
  }
  // Kept apart, so that Room is small enough to be inlined.
  [[gnu::noinline]] void Grow(size_t bytes) {
    bytes_.resize(std::max(size_ + bytes, 2 * size_) + 128);
  }
  void Keep(const uint8_t* end) { size_ = end - At(0); }

  std::string bytes_;
  size_t size_ = 0;
};

}  // namespace rung::service

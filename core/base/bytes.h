#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/container/inlined_vector.h"

namespace rung {

// Builds the bytes of a row or a token, on the stack while they are short. Fixed-width numbers are
// little-endian and varints are LEB128.
class ByteWriter {
 public:
  ByteWriter& Byte(uint8_t value) {
    bytes_.push_back(static_cast<char>(value));
    return *this;
  }
  ByteWriter& Varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) Byte(value | 0x80);
    return Byte(value);
  }
  // Zigzag, so that small negative numbers are short too.
  ByteWriter& Signed(int64_t value) {
    return Varint(static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63));
  }
  ByteWriter& Fixed64(uint64_t value) {
    char bytes[8];
    for (int i = 0; i < 8; ++i) bytes[i] = static_cast<char>(value >> 8 * i);
    return Raw({bytes, 8});
  }
  // The length, then the bytes.
  ByteWriter& Bytes(std::string_view value) { return Varint(value.size()).Raw(value); }
  ByteWriter& Raw(std::string_view value) {
    const size_t start = bytes_.size();
    bytes_.resize(start + value.size());
    value.copy(bytes_.data() + start, value.size());
    return *this;
  }

  std::string_view view() const { return {bytes_.data(), bytes_.size()}; }
  std::string str() const { return std::string(view()); }

 private:
  absl::InlinedVector<char, 96> bytes_;
};

// Reads what a ByteWriter wrote. Past the end it yields zeros and ok() turns false, so a caller can
// read every field and check once.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  uint8_t Byte() {
    const std::string_view byte = Raw(1);
    return byte.empty() ? 0 : byte[0];
  }
  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint64_t byte = Byte();
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    ok_ = false;
    return 0;
  }
  int64_t Signed() {
    const uint64_t value = Varint();
    return static_cast<int64_t>(value >> 1 ^ -(value & 1));
  }
  uint64_t Fixed64() {
    const std::string_view bytes = Raw(8);
    if (bytes.empty()) return 0;
    uint64_t value = 0;
    for (int i = 0; i < 8; ++i) value |= uint64_t{static_cast<uint8_t>(bytes[i])} << 8 * i;
    return value;
  }
  std::string_view Bytes() { return Raw(Varint()); }
  std::string_view Raw(size_t size) {
    if (size > rest_.size()) {
      ok_ = false;
      return rest_ = {};
    }
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }
  std::string_view Rest() { return Raw(rest_.size()); }

  bool ok() const { return ok_; }
  bool empty() const { return rest_.empty(); }
  // Whether the reads took all of the bytes and no more.
  bool done() const { return ok() && empty(); }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace rung

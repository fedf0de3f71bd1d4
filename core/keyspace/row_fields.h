// Optional fields let a row grow, at no cost to the rows that have none.
//
// Each is `varint tag, bytes value`, in order of tag. A row of fixed layout has them at its end. A
// row that ends in raw bytes has them after its first byte, whose top bit then is set. A reader
// treats a tag that it does not know as a malformed row, so that it never misreads one.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/base/bytes.h"

namespace rung {

class FieldWriter {
 public:
  void Add(uint64_t tag, std::string_view value) { fields_.Varint(tag).Bytes(value); }
  void AddNumber(uint64_t tag, uint64_t value) { Add(tag, ByteWriter().Varint(value).view()); }
  std::string_view view() const { return fields_.view(); }

 private:
  ByteWriter fields_;
};

class FieldReader {
 public:
  explicit FieldReader(std::string_view fields = {}) : fields_(fields) {}

  // Ask for the tags in order, from 1 to 127.
  std::optional<std::string_view> Take(uint8_t tag) {
    if (fields_.Peek() != tag) return std::nullopt;
    fields_.Byte();
    return fields_.Bytes();
  }
  // A value that is one varint.
  std::optional<uint64_t> TakeNumber(uint8_t tag) {
    const std::optional<std::string_view> value = Take(tag);
    if (!value) return std::nullopt;
    ByteReader in(*value);
    const uint64_t number = in.Varint();
    well_formed_ &= in.done();
    return number;
  }
  // Whether every field was whole, and has been taken.
  bool done() const { return well_formed_ && fields_.done(); }

 private:
  ByteReader fields_;
  bool well_formed_ = true;
};

// The start of a row that ends in raw bytes.
struct RowHead {
  static constexpr uint8_t kHasFields = 0x80;

  // `first` must be below kHasFields.
  static void Write(uint8_t first, const FieldWriter& fields, ByteWriter& row) {
    if (fields.view().empty()) {
      row.Byte(first);
    } else {
      row.Byte(first | kHasFields).Bytes(fields.view());
    }
  }
  static RowHead Read(ByteReader& row) {
    const uint8_t first = row.Byte();
    if ((first & kHasFields) == 0) return {first, FieldReader()};
    return {static_cast<uint8_t>(first & ~kHasFields), FieldReader(row.Bytes())};
  }

  uint8_t first;
  FieldReader fields;
};

}  // namespace rung

// Numbers as spreadsheets save them: 1234.5, 1,234.5, 1.234,5, 1 234,5 or 1'234.5. A time such as
// 1:02.500 or 1:00:03,250 is a number of seconds.
//
// A file uses one decimal mark throughout. Most numbers with a mark show which it is, and those
// settle the ones that do not, such as 1,234.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cli/files/lines.h"

namespace rung::cli {

enum class DecimalMark { kPoint, kComma };

// The number with a decimal point and no grouping, or nothing if `text` is not a number when it is
// read with this mark.
std::optional<std::string> PlainNumber(std::string_view text, DecimalMark mark);

// Works out a file's decimal mark from all of its numbers.
class DecimalMarkFinder {
 public:
  // With `plain_is_point`, 1.234 has a decimal point unless another number shows otherwise. That
  // suits formats that programs write, and that a decimal comma does not fit.
  explicit DecimalMarkFinder(bool plain_is_point) : plain_is_point_(plain_is_point) {}

  // Throws a Failure if this number has one mark and an earlier one has the other.
  void See(std::string_view text, Place place);

  // Throws a Failure if a number can be read in two ways and none has settled it.
  DecimalMark Decide() const;

 private:
  struct Example {
    std::string text;
    Place place;
  };

  bool plain_is_point_;
  std::optional<Example> with_point_;
  std::optional<Example> with_comma_;
  std::optional<Example> ambiguous_;
};

}  // namespace rung::cli

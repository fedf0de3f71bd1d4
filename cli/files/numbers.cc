#include "cli/files/numbers.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace rung::cli {
namespace {

bool AllDigits(absl::string_view text) {
  return std::all_of(text.begin(), text.end(), absl::ascii_isdigit);
}

// Typographers' minus signs, spaces and apostrophes, as ASCII.
std::string ToAsciiPunctuation(std::string_view text) {
  return absl::StrReplaceAll(
      {text.data(), text.size()},
      {{"\u2212", "-"}, {"\u00a0", " "}, {"\u2009", " "}, {"\u202f", " "}, {"\u2019", "'"}});
}

// The digits of 1234567, 1,234,567 or, as grouped in India, 12,34,567.
std::optional<std::string> Ungroup(absl::string_view whole, char separator) {
  if (AllDigits(whole)) return std::string{whole};
  const char used = *std::find_if_not(whole.begin(), whole.end(), absl::ascii_isdigit);
  if (used != separator && used != ' ' && used != '\'') return std::nullopt;

  const std::vector<absl::string_view> groups = absl::StrSplit(whole, used);
  const size_t inner_size = groups.size() > 2 && groups[1].size() == 2 ? 2 : 3;
  const bool grouped = std::all_of(groups.begin(), groups.end(), AllDigits) &&
                       !groups.front().empty() && groups.front().size() <= inner_size &&
                       groups.front()[0] != '0' && groups.back().size() == 3 &&
                       std::all_of(groups.begin() + 1, groups.end() - 1,
                                   [&](auto group) { return group.size() == inner_size; });
  return grouped ? std::optional(absl::StrJoin(groups, "")) : std::nullopt;
}

// The whole seconds in M:SS or H:MM:SS.
std::optional<std::string> TimeToSeconds(absl::string_view time) {
  const std::vector<absl::string_view> parts = absl::StrSplit(time, ':');
  if (parts.size() > 3) return std::nullopt;
  int64_t seconds = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    int32_t part = 0;
    if (!AllDigits(parts[i]) || !absl::SimpleAtoi(parts[i], &part)) return std::nullopt;
    if (i > 0 && (parts[i].size() != 2 || part >= 60)) return std::nullopt;
    seconds = 60 * seconds + part;
  }
  return std::to_string(seconds);
}

// "", "e5" or "E-05".
bool IsExponent(absl::string_view text) {
  if (text.empty()) return true;
  text.remove_prefix(1);
  if (!absl::ConsumePrefix(&text, "-")) absl::ConsumePrefix(&text, "+");
  return !text.empty() && AllDigits(text);
}

}  // namespace

std::optional<std::string> PlainNumber(std::string_view text, DecimalMark mark) {
  if (!text.empty() && AllDigits({text.data(), text.size()})) return std::string(text);
  const std::string ascii = ToAsciiPunctuation(text);
  absl::string_view rest = absl::StripAsciiWhitespace(ascii);
  const bool negative = absl::ConsumePrefix(&rest, "-");
  if (!negative) absl::ConsumePrefix(&rest, "+");

  const absl::string_view exponent = rest.substr(std::min(rest.find_first_of("eE"), rest.size()));
  rest.remove_suffix(exponent.size());
  const bool point = mark == DecimalMark::kPoint;
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(rest, absl::MaxSplits(point ? '.' : ',', 1));
  const auto& [grouped, fraction] = parts;
  const bool is_time = grouped.find(':') != grouped.npos;
  const std::optional<std::string> whole =
      is_time ? TimeToSeconds(grouped) : Ungroup(grouped, point ? ',' : '.');

  if (!whole || !AllDigits(fraction) || !IsExponent(exponent)) return std::nullopt;
  if (whole->empty() && fraction.empty()) return std::nullopt;
  if (!exponent.empty() && *whole != grouped) return std::nullopt;  // No one groups a mantissa.
  const absl::string_view significant = fraction.substr(0, fraction.find_last_not_of('0') + 1);
  return absl::StrFormat("%s%s%s%s%s", negative ? "-" : "", whole->empty() ? "0" : *whole,
                         significant.empty() ? "" : ".", significant, exponent);
}

void DecimalMarkFinder::See(std::string_view text, Place place) {
  if (text.find_first_of(".,") == text.npos) return;
  const bool point = PlainNumber(text, DecimalMark::kPoint).has_value();
  const bool comma = PlainNumber(text, DecimalMark::kComma).has_value();
  if (!point && !comma) return;
  if (point && comma && plain_is_point_ && text.find(',') == text.npos) return;

  std::optional<Example>& first = point && comma ? ambiguous_ : point ? with_point_ : with_comma_;
  if (!first) first = {std::string(text), place};
  if (with_point_ && with_comma_) {
    throw BadRow(place, absl::StrFormat("the file mixes decimal points (%s at %s) and decimal "
                                        "commas (%s at %s). Use one of them throughout.",
                                        Quoted(with_point_->text), with_point_->place.Name(),
                                        Quoted(with_comma_->text), with_comma_->place.Name()));
  }
}

DecimalMark DecimalMarkFinder::Decide() const {
  if (with_comma_) return DecimalMark::kComma;
  if (with_point_ || !ambiguous_) return DecimalMark::kPoint;
  throw BadRow(
      ambiguous_->place,
      absl::StrFormat("%s is ambiguous: it is %s with --decimal point, and %s with "
                      "--decimal comma. Give one of the two.",
                      Quoted(ambiguous_->text), *PlainNumber(ambiguous_->text, DecimalMark::kPoint),
                      *PlainNumber(ambiguous_->text, DecimalMark::kComma)));
}

}  // namespace rung::cli

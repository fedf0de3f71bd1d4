#include "cli/text/values.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "cli/text/failure.h"

namespace rung::cli {
namespace {

using google::protobuf::util::TimeUtil;

constexpr absl::Duration kDay = absl::Hours(24);

// Abseil's notation has no days, and spells out zero units: "1h0m0s".
bool ParseUnsignedDuration(absl::string_view text, absl::Duration& duration) {
  if (text.empty() || !(absl::ascii_isdigit(text[0]) || text[0] == '.')) return false;
  const size_t days_end = text.find('d');
  if (days_end == text.npos) return absl::ParseDuration(text, &duration);

  double days = 0;
  const absl::string_view rest = text.substr(days_end + 1);
  if (!absl::SimpleAtod(text.substr(0, days_end), &days)) return false;
  if (!rest.empty() && !ParseUnsignedDuration(rest, duration)) return false;
  duration += days * kDay;
  return true;
}

}  // namespace

std::string FormatScore(double score) {
  // Left to choose, to_chars writes 100000 as 1e+05.
  const bool plain = score == 0 || (std::abs(score) >= 1e-6 && std::abs(score) < 1e17);
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  std::array<char, 32> text;
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), score, format).ptr};
}

double ParseScore(std::string_view text) {
  double score = 0;
  if (!absl::SimpleAtod({text.data(), text.size()}, &score) || std::isnan(score)) {
    throw Failure(absl::StrFormat("\"%s\" is not a number such as 1200 or -3.5", text));
  }
  // A whole number that a double cannot hold would quietly tie with its neighbours.
  const std::string_view digits = text.substr(std::min(text.find_first_not_of("+-0"), text.size()));
  if (digits.size() > 15 && std::all_of(digits.begin(), digits.end(), absl::ascii_isdigit) &&
      digits != absl::StrFormat("%.0f", std::abs(score))) {
    throw Failure(absl::StrFormat("%s would be rounded; scores are exact up to 2^53", text));
  }
  return score;
}

std::vector<std::string> SplitList(const std::string& text) {
  if (text.empty()) return {};
  return absl::StrSplit(text, ',');
}

int64_t ParseInteger(std::string_view text) {
  int64_t number = 0;
  if (!absl::SimpleAtoi(absl::string_view(text.data(), text.size()), &number)) {
    throw Failure(absl::StrFormat("\"%s\" is not a whole number that fits in 64 bits", text));
  }
  return number;
}

int32_t ParseCount(std::string_view text) {
  constexpr int32_t kMax = std::numeric_limits<int32_t>::max();
  const int64_t count = ParseInteger(text);
  if (count < 1 || count > kMax) {
    throw Failure(absl::StrFormat("%d is not between 1 and %d", count, kMax));
  }
  return static_cast<int32_t>(count);
}

std::string FormatCount(int64_t count) {
  std::string text = std::to_string(count);
  const int first_digit = count < 0 ? 1 : 0;
  for (int at = static_cast<int>(text.size()) - 3; at > first_digit; at -= 3) text.insert(at, ",");
  return text;
}

std::string FormatCount(int64_t count, std::string_view singular, std::string_view plural) {
  if (count == 1) return absl::StrFormat("1 %s", singular);
  if (plural.empty()) return absl::StrFormat("%s %ss", FormatCount(count), singular);
  return absl::StrFormat("%s %s", FormatCount(count), plural);
}

std::string FormatBytes(int64_t bytes) {
  if (bytes < 1024) return absl::StrFormat("%d B", bytes);
  double size = static_cast<double>(bytes) / 1024;
  for (const char* unit : {"KiB", "MiB", "GiB"}) {
    if (size < 1024) return absl::StrFormat("%.1f %s", size, unit);
    size /= 1024;
  }
  return absl::StrFormat("%.1f TiB", size);
}

std::string FormatDuration(const google::protobuf::Duration& duration) {
  const absl::Duration span =
      absl::Seconds(duration.seconds()) + absl::Nanoseconds(duration.nanos());
  if (span == absl::ZeroDuration()) return "0s";

  std::string text = span < absl::ZeroDuration() ? "-" : "";
  absl::Duration rest = absl::AbsDuration(span);
  for (const auto& [unit, suffix] :
       {std::pair{kDay, "d"}, {absl::Hours(1), "h"}, {absl::Minutes(1), "m"}}) {
    if (const int64_t count = absl::IDivDuration(rest, unit, &rest); count > 0) {
      absl::StrAppendFormat(&text, "%d%s", count, suffix);
    }
  }
  return rest == absl::ZeroDuration() ? text : text + absl::FormatDuration(rest);
}

google::protobuf::Duration ParseDuration(std::string_view text) {
  absl::string_view magnitude(text.data(), text.size());
  const bool negative = absl::ConsumePrefix(&magnitude, "-");
  if (!negative) absl::ConsumePrefix(&magnitude, "+");

  absl::Duration span;
  if (!ParseUnsignedDuration(magnitude, span)) {
    throw Failure(
        absl::StrFormat("\"%s\" is not a length of time such as 250ms, 5s, 1h30m or 7d", text));
  }
  // A longer one would overflow in nanoseconds.
  if (span > 100'000 * kDay) throw Failure(absl::StrFormat("%s is more than 100000d", text));
  return TimeUtil::NanosecondsToDuration(absl::ToInt64Nanoseconds(negative ? -span : span));
}

std::string FormatTime(const google::protobuf::Timestamp& time) {
  const absl::Duration fraction = absl::Milliseconds(time.nanos() / 1'000'000);
  return absl::FormatTime(
      fraction == absl::ZeroDuration() ? "%Y-%m-%dT%H:%M:%SZ" : "%Y-%m-%dT%H:%M:%E3SZ",
      absl::FromUnixSeconds(time.seconds()) + fraction, absl::UTCTimeZone());
}

google::protobuf::Timestamp ParseTime(std::string_view text) {
  absl::Time time;
  if (!absl::ParseTime(absl::RFC3339_full, {text.data(), text.size()}, &time, nullptr) ||
      time < absl::FromUnixSeconds(TimeUtil::kTimestampMinSeconds) ||
      time > absl::FromUnixSeconds(TimeUtil::kTimestampMaxSeconds)) {
    throw Failure(absl::StrFormat(
        "\"%s\" is not a time such as 2030-01-31T18:00:00Z or 2030-01-31T19:00:00+01:00", text));
  }
  return TimeUtil::MicrosecondsToTimestamp(absl::ToUnixMicros(time));
}

std::string EnumWord(const google::protobuf::EnumDescriptor& type, int number) {
  if (number == 0) return "";
  const auto* value = type.FindValueByNumber(number);
  if (value == nullptr) return std::to_string(number);  // From a newer server.
  const size_t prefix = absl::StripSuffix(type.value(0)->name(), "UNSPECIFIED").size();
  std::string word = absl::AsciiStrToLower(value->name().substr(prefix));
  std::replace(word.begin(), word.end(), '_', '-');
  return word;
}

std::string EnumWords(const google::protobuf::EnumDescriptor& type) {
  std::string words;
  for (int i = 1; i < type.value_count(); ++i) {
    words += (i > 1 ? "|" : "") + EnumWord(type, type.value(i)->number());
  }
  return words;
}

int ParseEnum(const google::protobuf::EnumDescriptor& type, std::string_view word) {
  for (int i = 1; i < type.value_count(); ++i) {
    if (EnumWord(type, type.value(i)->number()) == word) return type.value(i)->number();
  }
  throw Failure(absl::StrFormat("\"%s\" is not one of %s", word, EnumWords(type)));
}

}  // namespace rung::cli

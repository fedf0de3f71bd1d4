// Numbers, spans of time, instants and enums, as people read and type them.
//
// A Parse function throws a Failure that quotes the text and shows the right form.
#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/duration.pb.h>
#include <google/protobuf/timestamp.pb.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rung::cli {

// The fewest digits that read back as the same number: "100", "0.1", "1e+300".
std::string FormatScore(double score);
double ParseScore(std::string_view text);

// "a,b" as {"a", "b"}, and "" as nothing.
std::vector<std::string> SplitList(const std::string& text);

// Decimal, also with leading zeros.
int64_t ParseInteger(std::string_view text);

// A whole number of at least 1.
int32_t ParseCount(std::string_view text);

// "1,204"
std::string FormatCount(int64_t count);

// "1 entry", "1,204 entries". The plural defaults to the singular with an s.
std::string FormatCount(int64_t count, std::string_view singular, std::string_view plural = {});

// "512 B", "1.5 MiB"
std::string FormatBytes(int64_t bytes);

// "250ms", "5s", "1h30m", "-2d12h"
std::string FormatDuration(const google::protobuf::Duration& duration);
google::protobuf::Duration ParseDuration(std::string_view text);

// RFC 3339. Times are shown in UTC, to the millisecond, and typed with their offset.
std::string FormatTime(const google::protobuf::Timestamp& time);
google::protobuf::Timestamp ParseTime(std::string_view text);

// An enum value without its type's prefix: SCORE_MODE_BEST is "best". Zero is "".
std::string EnumWord(const google::protobuf::EnumDescriptor& type, int number);

// "best|set|increment"
std::string EnumWords(const google::protobuf::EnumDescriptor& type);

int ParseEnum(const google::protobuf::EnumDescriptor& type, std::string_view word);

template <typename Enum>
std::string EnumWord(Enum value) {
  return EnumWord(*google::protobuf::GetEnumDescriptor<Enum>(), value);
}

template <typename Enum>
Enum ParseEnum(std::string_view word) {
  return static_cast<Enum>(ParseEnum(*google::protobuf::GetEnumDescriptor<Enum>(), word));
}

}  // namespace rung::cli

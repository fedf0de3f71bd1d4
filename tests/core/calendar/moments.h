#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "core/calendar/calendar.h"

namespace rung {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

inline constexpr char kMinuteFormat[] = "%Y-%m-%d %H:%M";

inline WallTime Utc(const std::string& text) {
  absl::Time time;
  EXPECT_TRUE(absl::ParseTime(kMinuteFormat, text, &time, nullptr)) << text;
  return WallTime(Duration(absl::ToUnixMicros(time)));
}

inline std::vector<std::string> MomentsAfter(const CalendarSpec& spec, const std::string& from,
                                             int n) {
  const Calendar calendar = Calendar::Create(spec).value();
  std::vector<std::string> moments;
  for (WallTime time = Utc(from); n > 0; --n) {
    time = calendar.Next(time);
    moments.push_back(absl::FormatTime(kMinuteFormat, absl::FromChrono(time), absl::UTCTimeZone()));
  }
  return moments;
}

inline void ExpectInOnePeriod(const Calendar& calendar, WallTime time) {
  const WallTime start = calendar.Start(time);
  const WallTime end = calendar.Next(time);
  ASSERT_TRUE(start <= time && time < end);
  ASSERT_EQ(calendar.Next(start), end);
  ASSERT_EQ(calendar.Start(end - Duration(1)), start);
  ASSERT_NE(calendar.Label(end), calendar.Label(time));
}

inline std::string Refusal(const CalendarSpec& spec) {
  const absl::Status status = Calendar::Create(spec).status();
  EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument);
  return status.ToString();
}

}  // namespace rung

#include "core/calendar/calendar.h"

#include <random>

#include "tests/core/calendar/moments.h"

namespace rung {
namespace {

TEST(CalendarTest, ASkippedTimeHappensWithTheJump) {
  EXPECT_THAT(
      MomentsAfter({.local_time = "02:30", .time_zone = "America/New_York"}, "2019-03-09 00:00", 3),
      ElementsAre("2019-03-09 07:30", "2019-03-10 07:00", "2019-03-11 06:30"));
}

TEST(CalendarTest, ARepeatedTimeHappensTheFirstTimeOnly) {
  EXPECT_THAT(
      MomentsAfter({.local_time = "01:30", .time_zone = "America/New_York"}, "2019-11-02 00:00", 3),
      ElementsAre("2019-11-02 05:30", "2019-11-03 05:30", "2019-11-04 06:30"));
}

TEST(CalendarTest, ADayThatAZoneSkippedDoesNotDoubleAMoment) {
  EXPECT_THAT(MomentsAfter({.time_zone = "Pacific/Apia"}, "2011-12-29 00:00", 3),
              ElementsAre("2011-12-29 10:00", "2011-12-30 10:00", "2011-12-31 10:00"));
}

TEST(CalendarTest, AShortMonthTakesItsLastDay) {
  EXPECT_THAT(MomentsAfter({.period = Period::kMonthly, .day_of_month = 31}, "2024-01-01 00:00", 3),
              ElementsAre("2024-01-31 00:00", "2024-02-29 00:00", "2024-03-31 00:00"));
}

TEST(CalendarTest, EveryNDaysCountsBothWaysFromItsAnchor) {
  EXPECT_THAT(
      MomentsAfter({.every_days = 10, .anchor_date = "2025-01-15"}, "2024-12-20 00:00", 4),
      ElementsAre("2024-12-26 00:00", "2025-01-05 00:00", "2025-01-15 00:00", "2025-01-25 00:00"));
}

TEST(CalendarTest, WeeksBeginOnTheirWeekday) {
  EXPECT_THAT(MomentsAfter({.period = Period::kWeekly, .local_time = "9:00", .weekday = 7},
                           "2025-01-01 00:00", 2),
              ElementsAre("2025-01-05 09:00", "2025-01-12 09:00"));
}

TEST(CalendarTest, WeeksAreNamedAsInIso8601) {
  const Calendar weekly = Calendar::Create({.period = Period::kWeekly}).value();
  EXPECT_EQ(weekly.Label(Utc("2024-12-29 23:59")), "2024-W52");
  EXPECT_EQ(weekly.Label(Utc("2024-12-30 00:00")), "2025-W01");
  EXPECT_EQ(weekly.Label(Utc("2021-01-03 12:00")), "2020-W53");
}

TEST(CalendarTest, APeriodIsNamedForItsLocalStart) {
  const WallTime time = Utc("2025-01-31 20:00");  // 05:00 on 1 February in Tokyo.
  EXPECT_EQ(Calendar::Create({.time_zone = "Asia/Tokyo"})->Label(time), "2025-02-01");
  EXPECT_EQ(Calendar::Create({.local_time = "06:00", .time_zone = "Asia/Tokyo"})->Label(time),
            "2025-01-31");
  EXPECT_EQ(Calendar::Create({.period = Period::kMonthly, .time_zone = "Asia/Tokyo"})->Label(time),
            "2025-02");
}

TEST(CalendarTest, PeriodsTileTimeInAwkwardZones) {
  std::mt19937_64 random(1);
  for (const char* zone : {"America/Sao_Paulo", "America/St_Johns", "Australia/Lord_Howe"}) {
    for (const Period period : {Period::kDaily, Period::kWeekly, Period::kMonthly}) {
      const Calendar calendar = Calendar::Create({.period = period, .time_zone = zone}).value();
      for (int i = 0; i < 500; ++i) {
        const WallTime time = Utc("2005-01-01 00:00") + std::chrono::minutes(random() % 20'000'000);
        ASSERT_NO_FATAL_FAILURE(ExpectInOnePeriod(calendar, time));
      }
    }
  }
}

TEST(CalendarTest, SpellingOutADefaultGivesAnEqualCalendar) {
  EXPECT_EQ(
      Calendar::Create({}).value(),
      Calendar::Create({.local_time = "00:00:00", .time_zone = "UTC", .every_days = 1}).value());
}

TEST(CalendarTest, ARefusalNamesTheField) {
  for (const char* zone : {"Mars/Olympus", "America", "localtime", "/usr/share/zoneinfo/UTC",
                           "Etc/../UTC", "file:UTC"}) {
    EXPECT_THAT(Refusal({.time_zone = zone}), HasSubstr("time_zone"));
  }
  for (const char* time : {"24:00", "12:60", "noon", "12", "23:59:60", "12:00 "}) {
    EXPECT_THAT(Refusal({.local_time = time}), HasSubstr("local_time"));
  }
  EXPECT_THAT(Refusal({.weekday = 2}), HasSubstr("weekday is only for a weekly"));
  EXPECT_THAT(Refusal({.period = Period::kMonthly, .day_of_month = 32}), HasSubstr("1 to 31"));
  EXPECT_THAT(Refusal({.every_days = -1}), HasSubstr("every_days"));
  EXPECT_THAT(Refusal({.every_days = 3}), HasSubstr("anchor_date"));
  EXPECT_THAT(Refusal({.every_days = 3, .anchor_date = "2025-02-30"}), HasSubstr("anchor_date"));
}

}  // namespace
}  // namespace rung

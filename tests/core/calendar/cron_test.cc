#include <algorithm>
#include <chrono>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/core/calendar/moments.h"

namespace rung {
namespace {

CalendarSpec Berlin(const char* cron) { return {.time_zone = "Europe/Berlin", .cron = cron}; }

TEST(CronTest, WeekdaysSkipTheWeekend) {
  // From a Friday at 18:30 in Tokyo.
  EXPECT_THAT(MomentsAfter({.time_zone = "Asia/Tokyo", .cron = "0 9,18 * * MON-FRI"},
                           "2025-01-10 09:30", 3),
              ElementsAre("2025-01-13 00:00", "2025-01-13 09:00", "2025-01-14 00:00"));
}

TEST(CronTest, AFixedTimeHappensOnceOnEachDayThatTheClocksChange) {
  EXPECT_THAT(MomentsAfter(Berlin("30 2 * * *"), "2025-03-29 00:00", 3),
              ElementsAre("2025-03-29 01:30", "2025-03-30 01:00", "2025-03-31 00:30"));
  EXPECT_THAT(MomentsAfter(Berlin("30 2 * * *"), "2025-10-25 00:00", 3),
              ElementsAre("2025-10-25 00:30", "2025-10-26 00:30", "2025-10-27 01:30"));
}

TEST(CronTest, FixedTimesThatAreSkippedTogetherHappenOnce) {
  EXPECT_THAT(MomentsAfter(Berlin("0,30 2,3 * * *"), "2025-03-30 00:00", 3),
              ElementsAre("2025-03-30 01:00", "2025-03-30 01:30", "2025-03-31 00:00"));
}

TEST(CronTest, EveryHalfHourFollowsRealTimeWhenTheClocksChange) {
  for (const std::string day : {"2025-03-30 ", "2025-10-26 "}) {
    EXPECT_THAT(
        MomentsAfter(Berlin("*/30 * * * *"), day + "00:00", 5),
        ElementsAre(day + "00:30", day + "01:00", day + "01:30", day + "02:00", day + "02:30"));
  }
}

TEST(CronTest, LeapDaysPassOverACenturyThatHasNone) {
  EXPECT_THAT(MomentsAfter({.cron = "0 0 29 2 *"}, "2090-01-01 00:00", 3),
              ElementsAre("2092-02-29 00:00", "2096-02-29 00:00", "2104-02-29 00:00"));
}

TEST(CronTest, NicknamesStandForExpressions) {
  const auto first = [](const char* cron) {
    return MomentsAfter({.cron = cron}, "2025-01-01 00:00", 1).front();
  };
  EXPECT_EQ(first("@hourly"), "2025-01-01 01:00");
  EXPECT_EQ(first("@daily"), "2025-01-02 00:00");
  EXPECT_EQ(first(" @Weekly\n"), "2025-01-05 00:00");
  EXPECT_EQ(first("@monthly"), "2025-02-01 00:00");
  EXPECT_EQ(first("@yearly"), "2026-01-01 00:00");
}

TEST(CronTest, SundayIsBothEndsOfTheWeek) {
  for (const char* cron : {"0 0 * * 7", "0 0 * * 0", "0  0\t* * sun", "0 0 * * */7"}) {
    EXPECT_THAT(MomentsAfter({.cron = cron}, "2025-01-01 00:00", 2),
                ElementsAre("2025-01-05 00:00", "2025-01-12 00:00"));
  }
  EXPECT_THAT(MomentsAfter({.cron = "0 0 * * SAT-SUN"}, "2025-01-01 00:00", 3),
              ElementsAre("2025-01-04 00:00", "2025-01-05 00:00", "2025-01-11 00:00"));
}

TEST(CronTest, ARefusalSaysWhy) {
  for (const auto& [cron, reason] : std::vector<std::pair<std::string, std::string>>{
           {"0 0 13 * FRI", "both a day of month and a day of week"},
           {"0 0 */2 * 1", "both a day of month and a day of week"},
           {"0 0 30 2 *", "never"},
           {"0 0 31 4,6 *", "never"},
           {"0 0 0 * * *", "has 6 field(s); it takes five"},
           {" ", "has 0 field(s)"},
           {"@reboot", "unknown name"},
           {"60 * * * *", "\"60\" for the minute; use *, or values from 0 to 59"},
           {"0 0 L * *", "day of month"},
           {"0 0 * * MON#2", "0 to 7 or SUN to SAT"},
           {"0 0 * 0 *", "JAN to DEC"},
           {"1,,2 * * * *", "minute"},
           {"+1 * * * *", "minute"},
           {"99999999999 * * * *", "minute"},
           {"0 22-2 * * *", "backwards"},
           {"*/0 * * * *", "step"},
           {"*/90 * * * *", "a step must be from 1 to 60"},
           {std::string(600, '1'), "limit"}}) {
    EXPECT_THAT(Refusal({.cron = cron}), HasSubstr(reason)) << cron;
  }
  EXPECT_THAT(Refusal({.period = Period::kDaily, .cron = "@daily"}), HasSubstr("no other field"));
  EXPECT_THAT(Refusal({.local_time = "04:00", .cron = "@daily"}), HasSubstr("no other field"));
}

TEST(CronTest, APeriodIsNamedForItsLocalStart) {
  const Calendar hourly = Calendar::Create(Berlin("@hourly")).value();
  EXPECT_EQ(hourly.Label(Utc("2025-10-26 00:10")), "2025-10-26T02:00");
  EXPECT_EQ(hourly.Label(Utc("2025-10-26 01:10")), "2025-10-26T02:00+01:00");
  EXPECT_EQ(Calendar::Create(Berlin("@yearly"))->Label(Utc("2025-06-01 00:00")), "2025-01-01");
}

TEST(CronTest, PeriodsTileTimeAroundEveryChangeOfTheClocks) {
  std::mt19937_64 random(1);
  for (const char* name : {"America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia"}) {
    absl::TimeZone zone;
    ASSERT_TRUE(absl::LoadTimeZone(name, &zone));
    for (const char* cron : {"*/20 * * * *", "15 * * * SAT", "0,45 0-2,23 * * *", "@midnight"}) {
      const Calendar calendar = Calendar::Create({.time_zone = name, .cron = cron}).value();
      absl::TimeZone::CivilTransition change;
      for (absl::Time at = absl::FromChrono(Utc("2010-01-01 00:00"));
           zone.NextTransition(at, &change) && change.to.year() < 2020;) {
        at = zone.At(change.to).trans;
        for (int i = 0; i < 20; ++i) {
          const WallTime time(std::chrono::seconds(absl::ToUnixSeconds(at) - 7200) +
                              std::chrono::minutes(5) * (random() % 48));
          ASSERT_NO_FATAL_FAILURE(ExpectInOnePeriod(calendar, time));
        }
      }
    }
  }
}

// What a daemon would run that looked at the clock each minute. For a fixed time, it makes up for
// the minutes that the clock has skipped, and passes over those that it has shown before.
std::vector<absl::Time> RunsOfADaemon(const std::set<int>& minutes, const std::set<int>& hours,
                                      const absl::TimeZone& zone, absl::Time from, absl::Time to) {
  const auto named = [&](absl::CivilMinute time) {
    return minutes.contains(time.minute()) && hours.contains(time.hour());
  };
  std::vector<absl::Time> runs;
  absl::CivilMinute latest = absl::ToCivilMinute(from, zone);
  for (absl::Time now = from + absl::Minutes(1); now <= to; now += absl::Minutes(1)) {
    const absl::CivilMinute shown = absl::ToCivilMinute(now, zone);
    bool owed = false;
    while (latest < shown) owed |= named(++latest);
    if (hours.size() == 24 ? named(shown) : owed) runs.push_back(now);
  }
  return runs;
}

TEST(CronTest, RandomTimesAgreeWithADaemonWhenTheClocksChange) {
  std::mt19937_64 random(1);
  const auto some_below = [&](int bound, uint64_t count) {
    std::set<int> values;
    while (values.size() < count) values.insert(static_cast<int>(random() % bound));
    return values;
  };
  // By an hour, by half of one, at midnight, and by a whole day.
  for (const char* name :
       {"Europe/Berlin", "Australia/Lord_Howe", "America/Sao_Paulo", "Pacific/Apia"}) {
    absl::TimeZone zone;
    ASSERT_TRUE(absl::LoadTimeZone(name, &zone));
    absl::Time change_time = absl::FromChrono(Utc("2011-01-01 00:00"));
    for (int i = 0; i < 4 * 20; ++i) {
      absl::TimeZone::CivilTransition change;
      if (i % 20 == 0) {
        ASSERT_TRUE(zone.NextTransition(change_time, &change));
        change_time = zone.At(change.to).trans;
      }
      const std::set<int> minutes = some_below(60, 1 + random() % 4);
      const std::set<int> hours = some_below(24, std::min<uint64_t>(1 + random() % 32, 24));
      const std::string text =
          absl::StrCat(absl::StrJoin(minutes, ","), " ", absl::StrJoin(hours, ","), " * * *");
      const Cron cron = Cron::Parse(text).value();
      const absl::Time from = change_time - absl::Hours(3);
      const absl::Time to = change_time + absl::Hours(3);
      std::vector<absl::Time> runs;
      for (absl::Time at = from; (at = cron.Next(at, zone)) <= to;) runs.push_back(at);
      ASSERT_EQ(runs, RunsOfADaemon(minutes, hours, zone, from, to)) << text << " in " << name;
    }
  }
}

TEST(CronTest, ItIsStoredAsItWasWritten) {
  const Calendar calendar = Calendar::Create(Berlin("0 9 * * mon")).value();
  ByteWriter out;
  calendar.Encode(out);
  ByteReader in(out.view());
  EXPECT_EQ(Calendar::Decode(in).value(), calendar);
  EXPECT_TRUE(in.done());
}

}  // namespace
}  // namespace rung

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>

#include "cli/text/table.h"
#include "cli/text/unicode.h"
#include "cli/text/values.h"
#include "rung/v1/leaderboard.pb.h"
#include "tests/cli/fails_with.h"

namespace rung::cli {
namespace {

TEST(PrintableTest, SpellsOutWhatWouldControlTheTerminal) {
  EXPECT_EQ(Printable("a\x1b[2Jb\r\n\t\x7f"), R"(a\x1b[2Jb\r\n\t\x7f)");
  EXPECT_EQ(Printable(std::string("a\0b", 3)), R"(a\x00b)");
  EXPECT_EQ(Printable("\xc2\x9b"), "\\u009b");
  EXPECT_EQ(Printable("\xe2\x80\xae"), "\\u202e");  // NOLINT(misc-misleading-bidirectional)
  EXPECT_EQ(Printable("\x9b\xff\xc3"), R"(\x9b\xff\xc3)");
}

TEST(PrintableTest, KeepsNamesInAnyScript) {
  for (const char* name : {"José", "小明", "مريم", "👩‍🚀"}) EXPECT_EQ(Printable(name), name);
}

TEST(TableTest, AlignsByDisplayWidthAndLeavesOutEmptyColumns) {
  Table table({{"MEMBER"}, {"NOTE"}, {"SCORE", Align::kRight}});
  table.AddRow({"小明", "", "5"});
  table.AddRow({"Jose\u0301", "", "1200"});
  table.AddRow({"a\nb", "", "-1"});
  EXPECT_EQ(table.Render(),
            "MEMBER  SCORE\n"
            "小明        5\n"
            "Jose\u0301     1200\n"
            "a\\nb       -1\n");
}

TEST(TableTest, OneHugeCellDoesNotWidenEveryRow) {
  Table table({{"MEMBER"}, {"SCORE"}});
  table.AddRow({std::string(60'000, 'x'), "2"});
  table.AddRow({"mia", "1"});
  EXPECT_LT(table.Render().size(), 60'200);
}

TEST(ScoreTest, PrintsPlainlyAndReadsBackExactly) {
  EXPECT_EQ(FormatScore(100000), "100000");
  EXPECT_EQ(FormatScore(0.1), "0.1");
  EXPECT_EQ(FormatScore(-1e300), "-1e+300");
  std::mt19937_64 random(1);
  for (int i = 0; i < 20'000; ++i) {
    const auto score = std::bit_cast<double>(random());
    if (std::isnan(score)) continue;
    ASSERT_EQ(ParseScore(FormatScore(score)), score);
  }
}

TEST(ScoreTest, RefusesWhatItCannotHold) {
  for (const char* text : {"", "nan", "12abc", "1,5"}) {
    EXPECT_THAT([&] { ParseScore(text); }, FailsWith("not a number")) << text;
  }
  EXPECT_EQ(ParseScore("9007199254740992"), 0x1p53);
  EXPECT_THAT([] { ParseScore("-9007199254740993"); }, FailsWith("rounded"));
  EXPECT_EQ(ParseInteger("010"), 10);
}

TEST(DurationTest, ReadsBackAsItIsPrinted) {
  for (const char* text : {"0s", "250ms", "5s", "1.5s", "1h30m", "30d", "-2d12h", "1d1s"}) {
    EXPECT_EQ(FormatDuration(ParseDuration(text)), text);
  }
  EXPECT_EQ(ParseDuration("1.5d").seconds(), 129'600);
  EXPECT_EQ(ParseDuration("+90m").seconds(), 5400);
}

TEST(DurationTest, NeedsAUnit) {
  for (const char* text : {"5", "", "d", "inf", "5 s", "--5s", "1d-1h", "soon"}) {
    EXPECT_THAT([&] { ParseDuration(text); }, FailsWith("such as 250ms")) << text;
  }
  EXPECT_THAT([] { ParseDuration("99999999999h"); }, FailsWith("more than"));
}

TEST(TimeTest, NeedsAnOffsetAndPrintsInUtc) {
  EXPECT_EQ(FormatTime(ParseTime("2030-01-31T19:00:00.25+01:00")), "2030-01-31T18:00:00.250Z");
  for (const char* text : {"2030-01-31T19:00:00", "1900000000", "infinite-future"}) {
    EXPECT_THAT([&] { ParseTime(text); }, FailsWith("not a time")) << text;
  }
}

TEST(WordsTest, CountsAndSizes) {
  EXPECT_EQ(FormatCount(-123456), "-123,456");
  EXPECT_EQ(FormatCount(1, "entry", "entries"), "1 entry");
  EXPECT_EQ(FormatCount(1000, "row"), "1,000 rows");
  EXPECT_EQ(FormatBytes(1023), "1023 B");
  EXPECT_EQ(FormatBytes(3 << 19), "1.5 MiB");
}

TEST(WordsTest, EnumsGoByTheirShortNames) {
  EXPECT_EQ(EnumWord(v1::RANK_STYLE_DENSE), "dense");
  EXPECT_EQ(ParseEnum<v1::ScoreMode>("increment"), v1::SCORE_MODE_INCREMENT);
  EXPECT_THAT([] { ParseEnum<v1::ScoreMode>("max"); }, FailsWith("best|set|increment"));
}

}  // namespace
}  // namespace rung::cli

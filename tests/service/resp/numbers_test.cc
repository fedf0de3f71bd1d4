#include "service/resp/protocol/numbers.h"

#include <gmock/gmock.h>

#include <cmath>

namespace rung::service::resp {
namespace {

TEST(NumbersTest, IntegersHaveOneSpelling) {
  EXPECT_EQ(ParseInteger("0"), 0);
  EXPECT_EQ(ParseInteger("-9223372036854775808"), INT64_MIN);
  for (const char* text : {"", "-", "+1", "01", "-0", " 1", "1 ", "1.0", "9223372036854775808"}) {
    EXPECT_EQ(ParseInteger(text), std::nullopt) << text;
  }
}

TEST(NumbersTest, ScoresAreWhatRedisAccepts) {
  EXPECT_EQ(ParseScore("+1"), 1);
  EXPECT_EQ(ParseScore(".5"), 0.5);
  EXPECT_EQ(ParseScore("0x10"), 16);
  EXPECT_EQ(ParseScore("-Infinity"), -HUGE_VAL);
  EXPECT_EQ(ParseScore("4.9e-324"), 4.9e-324);
  for (const char* text : {"", "+", "+-1", "++1", " 1", "1 ", "nan", "1e400", "1e-400", "1x"}) {
    EXPECT_EQ(ParseScore(text), std::nullopt) << text;
  }
}

TEST(NumbersTest, BoundsAreLooserThanScores) {
  EXPECT_EQ(ParseBoundScore(""), 0);
  EXPECT_EQ(ParseBoundScore(" 1"), 1);
  EXPECT_EQ(ParseBoundScore("1e400"), HUGE_VAL);
  EXPECT_EQ(ParseBoundScore("1 "), std::nullopt);
  EXPECT_EQ(ParseBoundScore("nan"), std::nullopt);
}

TEST(NumbersTest, ScoresPrintShortAndPlain) {
  EXPECT_EQ(ScoreText(0.1).view(), "0.1");
  EXPECT_EQ(ScoreText(-0.0).view(), "0");
  EXPECT_EQ(ScoreText(0.00001).view(), "0.00001");
  EXPECT_EQ(ScoreText(1e17).view(), "100000000000000000");
  EXPECT_EQ(ScoreText(1.5e300).view(), "1.5e+300");
  EXPECT_EQ(ScoreText(-HUGE_VAL).view(), "-inf");
}

}  // namespace
}  // namespace rung::service::resp

#include "cli/files/score_file.h"

#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cmath>
#include <random>

#include "absl/strings/str_cat.h"
#include "cli/files/board_fit.h"
#include "cli/files/encoding.h"
#include "cli/text/json.h"
#include "tests/cli/fails_with.h"

namespace rung::cli {
namespace {

using testing::ElementsAre;
using testing::Pair;
using Scores = std::vector<std::pair<std::string, double>>;

Scores Read(std::string_view text, const ColumnNames& names = {},
            std::optional<DecimalMark> mark = {}) {
  Scores scores;
  for (const ScoreRow& row : ReadScores(text, names, mark))
    scores.emplace_back(row.member, row.score);
  return scores;
}

TEST(ScoreFileTest, EverySavedFormGivesTheSameScores) {
  for (const char* text : {
           "member,score\nmia,1200.5\nJosé,-3\n",
           "member,score\nmia,1200.5\nJosé,-3",
           "\ufeffmember,score\r\nmia,1200.5\r\nJosé,-3\r\n",
           "member,score\rmia,1200.5\rJosé,-3\r",
           "member;score\nmia;1200,5\nJosé;-3\n",
           "sep=;\nmember;score\nmia;1.200,50\nJosé;\u22123,00\n",
           "member\tnote\tscore\nmia\t\t1\u202f200,5\nJosé\ta, b; c\t-3\n",
           "member|score\nmia|1'200.5\nJosé|-3\n",
           "member,score\nmia,\"1200,5\"\nJosé,-3\n",
           "member,score\nmia,\"1,200.5\"\nJosé,-3e0\n",
           " SCORE , Member \n +1.2005E+03 , mia \n-3, \"José\" \n",
           "\"Cup\" results, week 1\nScore\n,,\n,member,score,\n,mia,1200.5,\n,José,-3,\n",
           "\n\nmember,score\n\nmia,1200.5\n,\n  \nJosé,-3\n\n",
           "member,score,\"two\nlines\"\nmia,1200.5,\"a\nb\"\nJosé,-3\n",
           "member,score\nmia,1200.5\nmember,score\nJosé,-3\n",
           "\ufeffmember,score\nmia,1200.5\n\ufeff\"member\",\"score\"\nJosé,-3\n",
           "member,score,note\nmia,1200.5,,\nJosé,-3,,\n",
           "[Week 1]\nmember,score\nmia,20:00.5\nJosé,-0:03\n",
           R"([{"member":"mia","score":1200.5},{"score":-3,"member":"José"}])",
           ("\ufeff [\r\n {\n \"was\": {\"member\": [{\"score\": 9}]}, \"member\": \"mia\",\n"
            "\"score\": 1200.5\n },\n {\"Member\": \"José\", \"Score\": \"-3\"}\n]\n"),
           ("{\"member\":\"mia\",\"score\":1200.5}\r\n\n{\"Score\":\"-3\",\"Member\":"
            "\"Jos\\u00e9\"}"),
       }) {
    EXPECT_THAT(Read(text), ElementsAre(Pair("mia", 1200.5), Pair("José", -3))) << text;
  }
}

TEST(ScoreFileTest, OneClearNumberSettlesTheAmbiguousOnes) {
  EXPECT_EQ(Read("member;score\na;1,234\nb;0,125\n")[0].second, 1.234);
  EXPECT_EQ(Read("member;score\na;1,234\nb;1,234,567\n")[0].second, 1234);
  EXPECT_EQ(Read("member;score\na;1.234\nb;2,5\n")[0].second, 1234);
  EXPECT_EQ(Read("member;score\na;1,234\nb;12,34,567\n")[1].second, 1234567);
}

TEST(ScoreFileTest, AnAmbiguousNumberIsNotGuessed) {
  constexpr std::string_view kText = "member;score\na;7\nb;1,234\n";
  EXPECT_THAT([&] { Read(kText); }, FailsWith("line 3: \"1,234\" is ambiguous"));
  EXPECT_EQ(Read(kText, {}, DecimalMark::kPoint)[1].second, 1234);
  EXPECT_EQ(Read(kText, {}, DecimalMark::kComma)[1].second, 1.234);
  EXPECT_THAT([] { Read("member\tscore\na\t1.234\n"); }, FailsWith("ambiguous"));
  EXPECT_THAT([] { Read("member,score\na,\"1,234\"\n"); }, FailsWith("ambiguous"));
  // Between commas, it is how every program writes a fraction.
  EXPECT_EQ(Read("member,score\na,1.234\n")[0].second, 1.234);
}

TEST(ScoreFileTest, ABadFileIsRefusedWithItsLineAndCause) {
  using namespace std::string_view_literals;
  for (const auto& [text, message] : std::vector<std::pair<std::string_view, std::string>>{
           {"", "the file is empty"},
           {"name,score\nmia,1\n", "line 1 has \"name, score\". Name the column with --member"},
           {"Cup\nmember;points\n", "line 2 has \"member, points\". Name the column with --score"},
           {"member,score,score\n", "line 1: columns 2 and 3 are both named \"score\""},
           {"member,score\nmia,1\nzoe,ten\n", "line 3: the score \"ten\" is not a number"},
           {"member,score\n\"a\r\nb\",1\r\n\r\nzoe,NaN\r\n", "line 5: the score \"NaN\""},
           {"member,score\nmia,1e999\n", "line 2: the score \"1e999\" is too large"},
           {"member,score\nmia,1 2\n", "line 2: the score \"1 2\" is not a number"},
           {"member,score\nmia,9007199254740993\n", "line 2: 9007199254740993 would be rounded"},
           {"member,score,rank\na,3,1\nb,2,2\nc,1,3\nSum,6,6\n",
            "line 5: \"Sum\" looks like the total"},
           {"member,score\nmia,\n", "line 2: the score is empty"},
           {"member,score\nmia,1\nEnd of report\n", "line 3: \"End of report\" is one cell"},
           {"member,score\na,0.1\nb,0.2\nGrand Total,0.3\n",
            "line 4: \"Grand Total\" looks like the total"},
           {R"([{"member":"a","score":1},{"member":"b","score":"x"}])",
            "object 2: the score \"x\""},
           {R"([{"member":"a","score":1},7])", "object 2: this is not an object"},
           {R"([{"member":"a","score":1},[{"member":"b","score":1}]])", "this is not an object"},
           {"[\n{\"member\":\"a\",\"score\":1}", "object 2: parse error at line 2"},
           {R"([{"member":"a","score":1}][{"member":"b","score":1}])", "Write one JSON array"},
           {"[{\"member\":\"a\",\"score\":1}]\0[]"sv, "not UTF-8"},
           {R"({"member":"a","score":1,"score":2})", "are both named \"score\""},
           {R"({"member":"a","score":1,"tiebreakers":5})", "must be a list"},
           {R"({"member":"a","score":{"best":1}})", "must be a string or a number"},
           {R"({"member":"a","score":18446744073709551617})", "would be rounded"},
           {"// Saved on Monday\n{\"member\":\"a\",\"score\":1}", "line 2: JSON seems to begin"},
           {"member,score\nmia,1:60\n", "the score \"1:60\" is not a number"},
           {"member,score\nmia,2:1\n", "the score \"2:1\" is not a number"},
           {"member,score\nmia,1:02:500\n", "the score \"1:02:500\" is not a number"},
           {"member,score\nmia,1:02e3\n", "the score \"1:02e3\" is not a number"},
           {"member,score\nmia,1:00:00:00\n", "is not a number"},
           {"member,score,note\nmia,1,234,\nzoe,900,\n", "line 2: the row has 4 cells"},
           {"member,score\na,1\nb,2\nTotal,3\nAverage,1.5\n", "line 4: \"Total\" looks like"},
           {"member,score\na,1\nb,2\nAverage,1.5\nTotal,3\n", "line 5: \"Total\" looks like"},
           {"member,score\na,1.25\nb,2.5\nTotal,4\n", "line 4: \"Total\" looks like"},
           {"member,score\na,1.25\nb,20.51\nTotal,21.8\n", "line 4: \"Total\" looks like"},
           {"{\"score\": 9007199254740993 ,\"member\":\"a\"}", "9007199254740993 would be rounded"},
           {"member,score\n,1\n", "line 2: the member is empty"},
           {"member,score\nmia,12,5\n", "line 2: the row has 3 cells and the header has 2"},
           {"member;score\na;1.5\nb;2,5\n", "line 3: the file mixes decimal points"},
           {"member,score\n\"mia,1\nzoe,2\n", "line 2: a quote is opened and never closed"},
           {"member,score\n\"Big\" Al,1\n\"zoe\",2\n", "line 2: a cell that opens with a quote"},
           {"member,score,tiebreaker_1\na,1,1.5\n", "line 2: \"1.5\" is not a whole number"},
           {"member,score,metadata_base64\na,1,?\n", "line 2: the metadata \"?\" is not base64"},
           {"member,score\nmia,1\nJos\xe9,2\n",
            "line 3: the file is not UTF-8 text. Name its encoding"},
           {"\xff\xfem\0e\0"sv, "line 1: the file is not UTF-8"},
           {"m\0e\0m\0"sv, "--encoding utf-16"},
           {"{\"member\":\"a\",\"score\":1}\n{\"member\":", "line 2: this is not a JSON object"},
           {"{\"member\":\"a\"}", "line 1: there is no field named \"score\""},
           {"{\"member\":\"a\",\"score\":null}", "line 1: the score is empty"},
       }) {
    EXPECT_THAT([text = text] { Read(text); }, FailsWith(message));
  }
}

TEST(ScoreFileTest, ATimeIsANumberOfSeconds) {
  for (const char* text : {"member,score\na,1:02.500\nb,59.750\nc,1:00:03.250\nd,90:00\n",
                           "member\tscore\na\t1:02.500\nb\t59.750\nc\t1:00:03.250\nd\t1:30:00\n",
                           "member;score\na;01:02,5\nb;59,750\nc;01:00:03,25\nd;90:00,0\n"}) {
    EXPECT_THAT(Read(text),
                ElementsAre(Pair("a", 62.5), Pair("b", 59.75), Pair("c", 3603.25), Pair("d", 5400)))
        << text;
  }
}

TEST(ScoreFileTest, ANamedEncodingIsConvertedOrRefusedWithItsLine) {
  EXPECT_EQ(ConvertToUtf8("Ren\xe9"
                          "e \x80",
                          "windows-1252"),
            "Renée €");
  EXPECT_EQ(ConvertToUtf8("mia", "windows-1258"), "mia");
  EXPECT_EQ(ConvertToUtf8("", "utf-16"), "");
  EXPECT_THAT([] { ConvertToUtf8("a\r\n\x81", "windows-1252"); },
              FailsWith("line 2: the file is not windows-1252"));
  EXPECT_THAT([] { ConvertToUtf8("odd", "utf-16"); }, FailsWith("not utf-16"));
  EXPECT_THAT([] { ConvertToUtf8("a", "klingon"); }, FailsWith("iconv -l"));
}

TEST(ScoreFileTest, JsonKeepsLongNumbersAndTakesTheColumnsOfACsvExport) {
  const auto rows = ReadScores(R"([{"member": 76561198000000001, "score": 1,
      "Tiebreaker 1": 9223372036854775807, "metadata_base64": "aGk="}])",
                               {}, std::nullopt);
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0].member, "76561198000000001");
  EXPECT_THAT(rows[0].tiebreakers, ElementsAre(INT64_MAX));
  EXPECT_EQ(rows[0].metadata, "hi");
  EXPECT_THAT(Read("[ ]"), testing::IsEmpty());
}

TEST(ScoreFileTest, NamesAreTakenAsTheyAreWritten) {
  EXPECT_THAT(Read("member,score\n't Hart,1\nJoe \"Ace\" Lee,2\n007,3\nNA,4\n=x,5\n"),
              ElementsAre(Pair("'t Hart", 1), Pair("Joe \"Ace\" Lee", 2), Pair("007", 3),
                          Pair("NA", 4), Pair("=x", 5)));
}

TEST(ScoreFileTest, AMemberIsNotMistakenForATotal) {
  EXPECT_EQ(Read("member,score\na,1\nb,2\nc,3\n").size(), 3);
  EXPECT_EQ(Read("member,score\na,1\nb,2\nTotal,4\n").size(), 3);
  EXPECT_EQ(Read("member,score,rank\na,1,1\nb,2,2\nTotal,3,3\n").size(), 3);
}

TEST(ScoreFileTest, NamesThatDifferInvisiblyAreReported) {
  const auto warning = [](std::string_view text) {
    return FindLookalikes(ReadScores(text, {kMemberColumn, ""}, std::nullopt)).value_or("");
  };
  EXPECT_THAT(warning("member\nAl Lee\nAl\u00a0Lee\n"),
              testing::StartsWith("line 3 spells \"Al Lee\""));
  EXPECT_THAT(warning("member\nJose\u0301\nJosé\n"), testing::StartsWith("line 2 spells"));
  EXPECT_EQ(warning("member\nAl\u00a0Lee\nAl\u00a0Lee\nJosé\nJose\nJosé\n"), "");
}

TEST(ScoreFileTest, RanksShowTheOrderHoweverTheyAreSpelled) {
  for (const auto& [first, second] :
       std::vector<std::pair<const char*, const char*>>{{"1,0", "2,0"},
                                                        {"1.0", "2.0"},
                                                        {"1E+00", "2E+00"},
                                                        {"1st", "2nd"},
                                                        {"#1", "#2"},
                                                        {"1.", "2."}}) {
    const std::string text = absl::StrCat("member;score;rank\na;5,5;", first, "\nb;6;", second);
    EXPECT_EQ(SettingsImpliedBy(ReadScores(text, {}, std::nullopt)).order(), v1::ORDER_ASCENDING)
        << first;
  }
}

TEST(ScoreFileTest, WithoutAScoreColumnEachRowIsOnePoint) {
  EXPECT_THAT(Read("day;TORSCHÜTZE NAME;score\n1;mia;2-1\n2;mia;0-0\n", {"Torschütze_name", ""}),
              ElementsAre(Pair("mia", 1), Pair("mia", 1)));
}

TEST(ScoreFileTest, WhenCountingNeitherATitleNorARepeatedHeaderIsScored) {
  for (const char* text : {"Scorer\nscorer,day\nmia,1\nmia,2\n", "scorer\nmia\nmia\n",
                           "\ufeffscorer,day\nmia,1\n\ufeffscorer,day\nmia,2\n"}) {
    EXPECT_THAT(Read(text, {"scorer", ""}), ElementsAre(Pair("mia", 1), Pair("mia", 1))) << text;
  }
}

TEST(ScoreFileTest, AJsonNumberHasADecimalPointWhateverTheStringsHave) {
  constexpr std::string_view kText = R"({"member":"a","score":1.234}
{"member":"b","score":"2,5"})";
  EXPECT_THAT(Read(kText), ElementsAre(Pair("a", 1.234), Pair("b", 2.5)));
  EXPECT_EQ(Read(kText, {}, DecimalMark::kComma)[0].second, 1.234);
}

TEST(ScoreFileTest, OnlyRanksThatArePlacesShowTheOrder) {
  const auto order = [](const std::string& rows) {
    return SettingsImpliedBy(ReadScores("member,score,rank\n" + rows, {}, std::nullopt)).order();
  };
  EXPECT_EQ(order("a,900,40\nb,300,7\nc,10,1\n"), v1::ORDER_UNSPECIFIED);
  EXPECT_EQ(order("a,900,2\nb,800,2\nc,20,1\nd,10,1\n"), v1::ORDER_UNSPECIFIED);
  EXPECT_EQ(order("a,60,101\nb,61,102\nc,61,102\nd,70,104\n"), v1::ORDER_ASCENDING);
  EXPECT_EQ(order("a,60,1\nb,61,2\nc,62,T3\nd,62,T3\ne,70,5\n"), v1::ORDER_ASCENDING);
}

TEST(ScoreFileTest, AnExportedNameIsNeverAFormula) {
  v1::Entry entry;
  for (const auto& [member, line] : std::vector<std::pair<std::string, std::string>>{
           {"=1+1", "'=1+1,0,0,"},
           {"+1", "'+1,0,0,"},
           {"-1", "'-1,0,0,"},
           {"@SUM(A1)", "'@SUM(A1),0,0,"},
           {"\t=1", "\"'\t=1\",0,0,"},
           {" =1", "' =1,0,0,"},
           {"a;=1", "\"a;=1\",0,0,"},
           {"'t Hart", "'t Hart,0,0,"},
       }) {
    entry.set_member(member);
    EXPECT_EQ(CsvLine(entry), line);
  }
}

v1::Entry RandomEntry(std::mt19937_64& random) {
  using namespace std::string_view_literals;
  constexpr auto kPieces = std::to_array<std::string_view>(
      {"a", "é", "'", "\"", ",", ";", "|", " ", "\t", "\r", "\n", "=", "-", "\0"sv, "{", "\ufeff"});
  v1::Entry entry;
  for (size_t n = 1 + random() % 5; n > 0; --n) {
    *entry.mutable_member() += kPieces[random() % kPieces.size()];
  }
  const auto any = std::bit_cast<double>(random());
  entry.set_score(random() % 2 == 0 && std::isfinite(any) ? any : (random() % 9999) / 1000.0);
  entry.add_tiebreakers(static_cast<int64_t>(random()));
  for (size_t n = random() % 4; n > 0; --n)
    *entry.mutable_metadata() += static_cast<char>(random());
  return entry;
}

TEST(ScoreFileTest, AnyEntryReadsBackFromEitherFormat) {
  std::mt19937_64 random(1);
  std::vector<v1::Entry> entries;
  std::string csv = CsvHeaderLine(1) + '\n';
  std::string json;
  while (entries.size() < 2000) {
    entries.push_back(RandomEntry(random));
    csv += CsvLine(entries.back()) + '\n';
    json += ToJson(entries.back()) + '\n';
  }
  for (const std::string& text : {csv, json}) {
    const std::vector<ScoreRow> rows = ReadScores(text, {}, std::nullopt);
    ASSERT_EQ(rows.size(), entries.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      ASSERT_EQ(rows[i].member, entries[i].member());
      ASSERT_EQ(rows[i].score, entries[i].score());
      ASSERT_THAT(rows[i].tiebreakers, ElementsAre(entries[i].tiebreakers(0)));
      ASSERT_EQ(rows[i].metadata, entries[i].metadata());
    }
  }
}

}  // namespace
}  // namespace rung::cli

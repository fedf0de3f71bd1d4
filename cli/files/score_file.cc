#include "cli/files/score_file.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "cli/files/csv.h"
#include "cli/files/encoding.h"
#include "cli/text/unicode.h"
#include "cli/text/values.h"

namespace rung::cli {
namespace {

RowSource OpenRows(std::string_view text, const ColumnNames& names) {
  const auto skip_space = [](std::string_view rest) {
    return rest.substr(std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
  };
  const std::string_view start = skip_space(text);
  if (start.starts_with('{')) return JsonLineRows(text, names);
  // A CSV file may open with a bracket too, in a title such as "[Week 1]".
  const std::string_view inside = start.starts_with('[') ? skip_space(start.substr(1)) : "";
  if (inside.starts_with('{') || inside.starts_with(']')) return JsonArrayRows(text, names);
  return CsvRows(text, names);
}

DecimalMark FindDecimalMark(const RowSource& source) {
  DecimalMarkFinder finder(source.plain_is_point);
  source.for_each([&](const TextRow& row) {
    const auto see = [&](const NumberCell& cell) {
      if (!cell.is_plain) finder.See(cell.text, row.place);
    };
    see(row.score);
    std::ranges::for_each(row.tiebreakers, see);
  });
  return finder.Decide();
}

std::optional<std::string> NumberIn(const NumberCell& cell, DecimalMark mark) {
  return PlainNumber(cell.text, cell.is_plain ? DecimalMark::kPoint : mark);
}

std::string RequireNumber(const NumberCell& cell, std::string_view what, DecimalMark mark) {
  if (cell.text.empty()) throw Failure(absl::StrFormat("the %s is empty", what));
  if (std::optional<std::string> plain = NumberIn(cell, mark)) return *std::move(plain);
  throw Failure(absl::StrFormat("the %s %s is not a number such as %s", what, Quoted(cell.text),
                                mark == DecimalMark::kPoint ? "1234.5" : "1234,5"));
}

// A place such as 3, 3.0, #3, T3 or 3rd. A rank is only a hint, so anything else is 0 and no error.
int64_t ReadRank(NumberCell cell, DecimalMark mark) {
  absl::string_view place = cell.text;
  for (const char* prefix : {"#", "T", "="}) absl::ConsumePrefix(&place, prefix);
  for (const char* suffix : {"st", "nd", "rd", "th"}) absl::ConsumeSuffix(&place, suffix);
  cell.text = std::string(place);
  // Ranks had no say in the file's decimal mark, and may have the other one.
  const DecimalMark other = mark == DecimalMark::kPoint ? DecimalMark::kComma : DecimalMark::kPoint;
  std::optional<std::string> plain = NumberIn(cell, mark);
  if (!plain) plain = NumberIn(cell, other);
  double rank = 0;
  if (!plain || !absl::SimpleAtod(*plain, &rank)) return 0;
  return rank >= 1 && rank < 0x1p53 && rank == std::floor(rank) ? static_cast<int64_t>(rank) : 0;
}

ScoreRow ToScoreRow(TextRow text, bool scored, DecimalMark mark) {
  ScoreRow row{.place = text.place,
               .member = std::move(text.member),
               .team = std::move(text.team),
               .pool = std::move(text.pool)};
  if (row.member.empty()) throw Failure("the member is empty");
  if (!scored) return row;

  row.score = ParseScore(RequireNumber(text.score, "score", mark));
  row.is_time = absl::StrContains(text.score.text, ':');
  if (std::isinf(row.score))
    throw Failure("the score " + Quoted(text.score.text) + " is too large");
  for (const NumberCell& cell : text.tiebreakers) {
    row.tiebreakers.push_back(ParseInteger(RequireNumber(cell, "tiebreaker", mark)));
  }
  if (text.metadata && !absl::Base64Unescape(*text.metadata, &row.metadata.emplace())) {
    throw Failure("the metadata " + Quoted(*text.metadata) + " is not base64");
  }
  row.rank = ReadRank(text.rank, mark);
  return row;
}

// Exactly, or as rounded for display.
bool ShowsSum(double shown, double sum) {
  return shown == std::round(sum) || std::abs(shown - sum) <= 0.01 * std::abs(sum);
}

// Whether rows[index] sums the rows above it, leaving out any that follow `footer` (an average,
// say).
bool IsTotalRow(const std::vector<ScoreRow>& rows, size_t index, size_t footer, bool scored) {
  const ScoreRow& row = rows[index];
  if (row.rank > 0 && row.rank <= std::ssize(rows)) return false;  // An exported member has one.
  const std::string label = FoldCase(row.member);
  if (!scored) return label == "total";
  if (!absl::StrContains(label, "total") && !absl::StartsWith(label, "sum") &&
      !absl::StartsWith(label, "gesamt")) {
    return false;
  }
  double sum = 0;
  for (size_t summed = 1; summed <= index; ++summed) {
    sum += rows[summed - 1].score;
    const bool could_end_here = summed == index || summed >= std::max<size_t>(footer, 2);
    if (could_end_here && ShowsSum(row.score, sum)) return true;
  }
  return false;
}

// A spreadsheet's closing sum would otherwise win the board.
void RefuseTotalRow(const std::vector<ScoreRow>& rows, bool scored) {
  constexpr size_t kMaxFooterRows = 6;
  const size_t footer = rows.size() - std::min(rows.size(), kMaxFooterRows);
  for (size_t i = std::max<size_t>(footer, 1); i < rows.size(); ++i) {
    if (!IsTotalRow(rows, i, footer, scored)) continue;
    throw BadRow(rows[i].place, Quoted(rows[i].member) +
                                    " looks like the total of the rows above it. Delete such rows "
                                    "or, if it is a member, move it to the top.");
  }
}

std::optional<std::string> FindLookalikesOf(std::string ScoreRow::*column, std::string_view plural,
                                            const std::vector<ScoreRow>& rows) {
  std::unordered_map<std::string, Place> unusual;  // By the usual spelling of its name.
  for (const ScoreRow& row : rows) {
    const std::string& name = row.*column;
    if (std::ranges::all_of(name, absl::ascii_isascii)) continue;
    if (std::string usual = Normalize(name); usual != name) {
      unusual.emplace(std::move(usual), row.place);
    }
  }
  for (const ScoreRow& row : rows) {
    if (const auto twin = unusual.find(row.*column); twin != unusual.end()) {
      return absl::StrFormat(
          "%s spells %s with other characters than %s (a no-break "
          "space or a separate accent, say), so they count as two %s",
          twin->second.Name(), Quoted(row.*column), row.place.Name(), plural);
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<ScoreRow> ReadScores(std::string_view bytes, const ColumnNames& names,
                                 std::optional<DecimalMark> mark) {
  const RowSource source = OpenRows(RequireUtf8(bytes), names);
  const bool scored = !names.score.empty();
  if (!mark) mark = scored ? FindDecimalMark(source) : DecimalMark::kPoint;

  std::vector<ScoreRow> rows;
  source.for_each([&](TextRow text) {
    const Place place = text.place;
    try {
      rows.push_back(ToScoreRow(std::move(text), scored, *mark));
    } catch (const Failure& failure) {
      throw BadRow(place, failure.what());
    }
  });
  RefuseTotalRow(rows, scored);
  return rows;
}

std::optional<std::string> FindLookalikes(const std::vector<ScoreRow>& rows) {
  if (auto warning = FindLookalikesOf(&ScoreRow::member, "members", rows)) return warning;
  if (auto warning = FindLookalikesOf(&ScoreRow::team, "teams", rows)) return warning;
  return FindLookalikesOf(&ScoreRow::pool, "pools", rows);
}

// The member comes first: there its quotes hold even if a spreadsheet splits on another delimiter.
std::string CsvHeaderLine(int tiebreakers) {
  std::string line = absl::StrCat(kMemberColumn, ",", kScoreColumn, ",", kRankColumn);
  for (int i = 0; i < tiebreakers; ++i) absl::StrAppend(&line, ",", TiebreakerColumn(i));
  return absl::StrCat(line, ",", kMetadataColumn);
}

std::string CsvLine(const v1::Entry& entry) {
  std::string line =
      absl::StrCat(TextCell(entry.member()), ",", FormatScore(entry.score()), ",", entry.rank());
  for (const int64_t tiebreaker : entry.tiebreakers()) absl::StrAppend(&line, ",", tiebreaker);
  return absl::StrCat(line, ",", TextCell(absl::Base64Escape(entry.metadata())));
}

}  // namespace rung::cli

// The rows of a file of scores, still as text. CSV and JSON differ only up to here.
//
// Readers throw a Failure that names the line of whatever they cannot read.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/files/lines.h"

namespace rung::cli {

// The columns that an export writes, and that an import looks for.
inline constexpr char kMemberColumn[] = "member";
inline constexpr char kScoreColumn[] = "score";
inline constexpr char kRankColumn[] = "rank";
inline constexpr char kMetadataColumn[] = "metadata_base64";
inline std::string TiebreakerColumn(size_t index) {
  return "tiebreaker_" + std::to_string(index + 1);
}

struct ColumnNames {
  std::string member = kMemberColumn;
  std::string score = kScoreColumn;  // Empty if only members are wanted.
  // These two are read only if they are named.
  std::string team;
  std::string pool;
};

struct NumberCell {
  std::string text;
  bool is_plain = false;  // A JSON number: it has a decimal point, whatever the file's mark is.
};

// A cell that the row lacks is empty.
struct TextRow {
  Place place;
  std::string member;
  std::string team;
  std::string pool;
  NumberCell score;
  NumberCell rank;
  std::vector<NumberCell> tiebreakers;
  std::optional<std::string> metadata;  // Base64. None if the row has no such column.
};

struct RowSource {
  // Visits the rows that are not blank, in order. It may be called again.
  std::function<void(const std::function<void(TextRow)>& visit)> for_each;
  // Whether 1.234 has a decimal point, unless the file shows otherwise.
  bool plain_is_point = true;
};

// The header may follow title rows, and says which delimiter the file uses. `text` must outlive
// the result.
RowSource CsvRows(std::string_view text, const ColumnNames& names);

// One object a line.
RowSource JsonLineRows(std::string_view text, const ColumnNames& names);

// One array of objects.
RowSource JsonArrayRows(std::string_view text, const ColumnNames& names);

// A form in which "Player Name" and "player_name" are the same column.
std::string ColumnKey(const std::string& name);

// The positions of the titles that mean `name`. One that is spelled exactly so wins over those that
// only resemble it.
std::vector<size_t> MatchingColumns(const std::vector<std::string>& titles,
                                    const std::string& name);

// The one title that means `name`, if any. Throws a Failure about `place` if there are two.
std::optional<size_t> FindColumn(const std::vector<std::string>& titles, const std::string& name,
                                 Place place);

}  // namespace rung::cli

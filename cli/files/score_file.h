// Files of scores: what `rung export` writes, and `rung import` reads.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/files/numbers.h"
#include "cli/files/rows.h"
#include "rung/v1/leaderboard.pb.h"

namespace rung::cli {

struct ScoreRow {
  Place place;
  std::string member;
  double score = 1;  // A file with no score column counts a point a row.
  int64_t rank = 0;  // As the file has it, or 0.
  std::vector<int64_t> tiebreakers;
  std::optional<std::string> metadata;  // None if the row has no such column.
  bool is_time = false;                 // The score was written as one, such as 1:02.5.
  std::string team;                     // Empty for none, as is the pool.
  std::string pool;
};

// Reads CSV, JSON lines or a JSON array, in UTF-8. Without a `mark`, the numbers must show theirs.
// Throws a Failure that names the first bad row.
std::vector<ScoreRow> ReadScores(std::string_view bytes, const ColumnNames& names,
                                 std::optional<DecimalMark> mark);

// A warning, if two rows name members, teams or pools that differ only invisibly. They still count
// as two, since a board can hold both.
std::optional<std::string> FindLookalikes(const std::vector<ScoreRow>& rows);

// The lines of a CSV export, without their endings.
std::string CsvHeaderLine(int tiebreakers);
std::string CsvLine(const v1::Entry& entry);

}  // namespace rung::cli

#include "cli/board/common.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace rung::cli {

Table EntryTable(const Entries& entries, const std::string& noted, const std::string& note) {
  Table table({{"PLACE", Align::kRight},
               {"RANK", Align::kRight},
               {"MEMBER"},
               {"SCORE", Align::kRight},
               {"TIEBREAKERS", Align::kRight},
               {"METADATA"},
               {"UPDATED"},
               {"ZONE"},
               {""}});
  for (const v1::Entry& entry : entries) {
    table.AddRow({entry.group_rank() > 0 ? std::to_string(entry.group_rank()) : "",
                  std::to_string(entry.rank()), entry.member(), FormatScore(entry.score()),
                  absl::StrJoin(entry.tiebreakers(), ","), entry.metadata(),
                  entry.has_update_time() ? FormatTime(entry.update_time()) : "",
                  EnumWord(entry.zone()), entry.member() == noted ? note : ""});
  }
  return table;
}

Table EntryTable(const v1::Entry& entry, const std::string& note) {
  return EntryTable(Entries(&entry, &entry + 1), entry.member(), note);
}

std::string FormatChange(bool changed, int64_t previous_rank, int64_t rank) {
  if (!changed) return "unchanged";
  if (previous_rank == 0) return "new";
  if (previous_rank == rank) return "same rank";
  return absl::StrFormat("%s from %d", rank < previous_rank ? "up" : "down", previous_rank);
}

std::string FormatSeason(const v1::Season& season) {
  if (season.id().empty()) return "";
  std::string text = season.id() + ", " + EnumWord(season.state());
  if (season.state() == v1::SEASON_STATE_OPEN && season.has_end_time()) {
    text += " until " + FormatTime(season.end_time());
  }
  return text;
}

std::string FormatShare(int64_t shown, int64_t total, const v1::Season& season) {
  std::string text = total == 0 ? "No entries" : FormatCount(total, "entry", "entries");
  if (shown < total) text = FormatCount(shown) + " of " + text;
  return season.id().empty() ? text : text + " in season " + FormatSeason(season);
}

std::string FormatOrders(const v1::Board& board) {
  std::string text = EnumWord(board.order());
  for (const int order : board.tiebreakers()) {
    text += ", then " + EnumWord(static_cast<v1::Order>(order));
  }
  return text;
}

}  // namespace rung::cli

#include "cli/board/whole_board.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "cli/text/progress.h"

namespace rung::cli {
namespace {

struct ScannedEntry {
  std::string sort_key;
  std::unique_ptr<v1::Entry> entry;
};

void SortAndKeepBest(std::vector<ScannedEntry>& entries, size_t limit) {
  std::ranges::sort(entries, [](const ScannedEntry& a, const ScannedEntry& b) {
    return std::tie(a.sort_key, b.entry->member()) < std::tie(b.sort_key, a.entry->member());
  });
  entries.resize(std::min(entries.size(), limit));
}

int64_t RankAfter(const Entries& ahead, const v1::Entry& entry, v1::RankStyle style) {
  if (ahead.empty() || style == v1::RANK_STYLE_ORDINAL) return ahead.size() + 1;
  const v1::Entry& last = *ahead.rbegin();
  if (last.score() == entry.score() &&
      std::ranges::equal(last.tiebreakers(), entry.tiebreakers())) {
    return last.rank();
  }
  return (style == v1::RANK_STYLE_DENSE ? last.rank() : ahead.size()) + 1;
}

}  // namespace

v1::TopNResponse ReadWholeBoard(const Connection& server, const v1::TopNRequest& wanted,
                                size_t limit) {
  v1::ScanBoardRequest request;
  request.set_board(wanted.board());
  request.set_season(wanted.season());
  request.set_view(wanted.view());
  request.set_with_times(wanted.with_times());

  v1::TopNResponse top;
  v1::RankStyle style = v1::RANK_STYLE_ORDINAL;
  std::vector<ScannedEntry> entries;
  std::optional<Progress> progress;
  server.ForEachPage(request, [&](const v1::ScanBoardResponse& page) {
    if (!progress) progress.emplace("Reading", "entries", page.total());
    progress->Advance(page.items_size());
    for (const v1::ScanBoardResponse::Item& item : page.items()) {
      entries.push_back({item.sort_key(), std::make_unique<v1::Entry>(item.entry())});
    }
    if (entries.size() / 2 > limit) SortAndKeepBest(entries, limit);
    top.set_total(page.total());
    if (page.has_season()) *top.mutable_season() = page.season();
    style = page.rank_style();
    return true;
  });

  SortAndKeepBest(entries, limit);
  for (ScannedEntry& scanned : entries) {
    scanned.entry->set_rank(RankAfter(top.entries(), *scanned.entry, style));
    top.mutable_entries()->AddAllocated(scanned.entry.release());
  }
  return top;
}

}  // namespace rung::cli

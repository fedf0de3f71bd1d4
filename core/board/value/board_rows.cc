// The mutators. Each logs a row, makes the change, and brings the views up to date.
#include <algorithm>
#include <chrono>
#include <memory>
#include <utility>

#include "core/board/value/board.h"
#include "core/board/value/tables.h"
#include "core/keyspace/keyspace.h"

namespace rung {
namespace {

Cohorts& EnsureCohorts(Season& season) {
  std::unique_ptr<Cohorts>& cohorts = season.EnsureExtras().cohorts;
  if (!cohorts) cohorts = std::make_unique<Cohorts>();
  return *cohorts;
}

}  // namespace

void Board::PutSettings(BoardSettings settings) {
  LogPut(board_rows::kSettings, "", settings.Encode());
  const bool new_columns = settings.columns != settings_->columns;
  const bool was_dense = settings_->rank_style == RankStyle::kDense;
  own_settings_ = std::make_unique<BoardSettings>(std::move(settings));
  settings_ = own_settings_.get();

  if (new_columns) current().ladder = NewLadder();
  ForEachLadder([&](Ladder& ladder) { ladder.SetRankStyle(settings_->rank_style); });
  if (was_dense && settings_->rank_style != RankStyle::kDense) DiscardDenseIndex();
  if (past_) past_->window_due = settings_->rolling() != 0 ? WallTime::min() : WallTime::max();
}

bool Board::ExtendDenseIndex() {
  LogPut(board_rows::kDenseSlices, "", "");
  size_t left = kDenseSliceEntries;
  ForEachLadder([&](Ladder& ladder) { left -= ladder.ExtendDenseIndex(left); });
  return left > 0;
}

void Board::AbandonDenseIndex() {
  LogErase(board_rows::kDenseSlices, "");
  if (settings().rank_style != RankStyle::kDense) DiscardDenseIndex();
}

void Board::DiscardDenseIndex() {
  ForEachLadder([&](Ladder& ladder) { keyspace().Discard(ladder.TakeDenseIndex()); });
}

void Board::PutSeason(uint64_t number, SeasonInfo info, std::optional<CloseTask> close_task) {
  Touch();
  if (!past_) {
    // A board's first season takes over the ladder that it had without seasons.
    past_ = std::make_unique<Past>();
    current_.number = number;
  } else if (number > current_.number) {
    const Season& ended =
        past_->seasons.Add(std::exchange(current_, {.number = number, .ladder = NewLadder()}));
    ForEachWindow([&](Window& window) {
      window.SetSource(ended.number, &ended.ladder);
      window.SetSource(number, &current_.ladder);
    });
  }
  Season& season = *SeasonNumbered(number);
  if (&season == &current_) {
    // As when it is loaded: the clock that dated it may have been wrong.
    const Now& now = keyspace().now();
    past_->next_check = now.steady + std::chrono::days(info.start > now.wall ? 0 : 1);
    if (settings().rolling() != 0) past_->window_due = WallTime::min();
    current_.info = std::make_unique<SeasonInfo>(std::move(info));
  } else {
    past_->seasons.SetInfo(season, std::move(info));
  }
  if (close_task) {
    season.EnsureExtras().close_task = std::make_unique<CloseTask>(*std::move(close_task));
  }
  LogPut(board_rows::kSeasons, board_rows::SeasonKey(number).view(),
         board_rows::SeasonRow(season).view());
}

// The served window covers no season that is dropped with entries, but a draft may.
void Board::DropSeason(Season& season) {
  LogErase(board_rows::kSeasons, board_rows::SeasonKey(season.number).view());
  entries_ -= season.ladder.size();
  ForEachWindow([&](Window& window) { window.SetSource(season.number, nullptr); });
  if (windows_ && season.ladder.size() > 0) {
    for (std::unique_ptr<Window>& draft : windows_->drafts) {
      if (draft->spec().Covers(season.number)) keyspace().Discard(std::move(draft));
    }
    std::erase(windows_->drafts, nullptr);
  }
  keyspace().Discard(past_->seasons.Take(season));
}

size_t Board::PutEntry(Season& season, std::string_view member, const Ladder::Stored& entry,
                       std::span<const Share> shares) {
  const int tie_words = settings().columns.tie_words();
  LogPut(board_rows::kEntries, board_rows::MemberKey(season, member).view(),
         board_rows::EntryRow(entry, shares, tie_words).view());
  last_sequence_ = std::max(last_sequence_, entry.key[tie_words]);
  if (settings().teams) SetShares(season, member, shares, entry.hidden);

  std::optional<Ladder::Stored> old;
  if (windows_) old = season.ladder.Get(member);
  entries_ -= season.ladder.size();
  const size_t position = season.ladder.Put(member, entry);
  entries_ += season.ladder.size();
  ForEachWindow([&](Window& window) {
    if (!window.spec().Covers(season.number)) return;
    keyspace().CountWork(window.Update(member, old ? &old->key : nullptr, &entry));
  });
  return position;
}

void Board::EraseEntry(Season& season, std::string_view member) {
  LogErase(board_rows::kEntries, board_rows::MemberKey(season, member).view());
  SetShares(season, member, {}, false);
  entries_ -= season.ladder.size();
  season.ladder.Erase(member);
  entries_ += season.ladder.size();
  ForEachWindow([&](Window& window) {
    if (!window.spec().Covers(season.number)) return;
    keyspace().CountWork(window.Update(member, nullptr, nullptr));
  });
}

void Board::SetShares(Season& season, std::string_view member, std::span<const Share> shares,
                      bool hidden) {
  if (season.teams() == nullptr) {
    if (shares.empty()) return;
    season.EnsureExtras().teams = std::make_unique<Teams>(settings(), keyspace().ziplist_limits());
  }
  for (const Share& share : shares) last_sequence_ = std::max(last_sequence_, share.sequence);
  season.teams()->Set(member, shares, hidden);
}

void Board::MarkHidden(std::string_view member, bool hidden) {
  if (hidden) {
    LogPut(board_rows::kHidden, member, "");
    hidden_marks_.Put(member, {}, keyspace().ziplist_limits());
  } else {
    LogErase(board_rows::kHidden, member);
    hidden_marks_.Erase(member);
  }
}

void Board::PutCohort(Season& season, uint32_t number, CohortInfo info) {
  LogPut(board_rows::kCohorts, board_rows::TwoNumbers(season.number, number).view(), info.Encode());
  EnsureCohorts(season).PutCohort(number, std::move(info));
}

void Board::PutSeat(Season& season, std::string_view member, std::optional<Seat> seat) {
  const ByteWriter key = board_rows::MemberKey(season, member);
  if (seat) {
    LogPut(board_rows::kSeats, key.view(), seat->Encode());
    EnsureCohorts(season).PutSeat(member, *seat);
  } else {
    LogErase(board_rows::kSeats, key.view());
    EnsureCohorts(season).EraseSeat(member);
  }
}

void Board::PutTier(std::string_view member, std::optional<StoredTier> tier) {
  if (!past_->tiers) past_->tiers = std::make_unique<StringTable<StoredTier>>();
  if (tier) {
    LogPut(board_rows::kTiers, member, board_rows::TwoNumbers(tier->tier, tier->from).view());
    (*past_->tiers)[member] = *tier;
  } else {
    LogErase(board_rows::kTiers, member);
    past_->tiers->Erase(member);
  }
}

// Builds whatever part of the window is missing, and gives up every other draft.
void Board::ServeWindow(const std::optional<WindowSpec>& spec) {
  std::unique_ptr<Windows> next;
  if (spec) {
    LogPut(board_rows::kWindow, "", spec->Encode());
    next = std::make_unique<Windows>(Windows{.served = std::move(FindOrAddDraft(*spec))});
    keyspace().CountWork(next->served->Extend(SIZE_MAX));
  } else {
    LogErase(board_rows::kWindow, "");
  }
  if (windows_) keyspace().Discard(std::move(windows_));
  windows_ = std::move(next);
}

bool Board::ExtendDraft(const WindowSpec& spec) {
  Window& draft = *FindOrAddDraft(spec);
  if (draft.complete()) return true;
  LogPut(board_rows::kWindowSlices, "", spec.Encode());
  keyspace().CountWork(draft.Extend(keyspace().slice_steps()));
  return draft.complete();
}

std::unique_ptr<Window>& Board::FindOrAddDraft(const WindowSpec& spec) {
  if (!windows_) windows_ = std::make_unique<Windows>();
  for (std::unique_ptr<Window>& draft : windows_->drafts) {
    if (draft->spec() == spec) return draft;
  }
  auto draft = std::make_unique<Window>(spec, settings(), keyspace().ziplist_limits());
  for (uint64_t number = spec.first; number <= spec.last; ++number) {
    if (const Season* season = SeasonNumbered(number)) draft->SetSource(number, &season->ladder);
  }
  return windows_->drafts.emplace_back(std::move(draft));
}

}  // namespace rung

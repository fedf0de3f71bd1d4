#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/board/rules/bans.h"
#include "core/board/seasons/season.h"
#include "core/board/seasons/season_history.h"
#include "core/board/settings/settings.h"
#include "core/board/views/window.h"
#include "core/container/ranked.h"
#include "core/keyspace/value.h"
#include "core/sorted_set/sorted_scores.h"

namespace rung {

// A leaderboard: its settings, its seasons with their entries, its hidden members and its league.
//
// The rankings of teams and of the rolling window are in no row. The mutators derive them from the
// entries, so a replica and a restart arrive at the same ones, and moderation reaches them.
//
// A reference to a season is good until a season ends or is dropped.
class Board final : public SortedScores {
 public:
  static constexpr ValueType kType = ValueType::kBoard;

  Board(Keyspace& keyspace, ValueId id);

  const BoardSettings& settings() const { return *settings_; }
  // The settings must be valid, and pass CheckChangeTo unless the board is new.
  void Configure(BoardSettings next);
  // Does one slice of the work that Configure would need for `next`. Returns whether that was the
  // last, or fails if memory has no room for it.
  absl::StatusOr<bool> PrepareFor(const BoardSettings& next, bool is_first_slice);
  // Call after a rename. Close tasks and bans both go by the board's name.
  void OnRenamed(std::string_view old_name);

  // Seasons, in board_seasons.cc.

  Season& current() { return current_; }
  const Season& current() const { return current_; }
  size_t season_count() const { return 1 + (past_ ? past_->seasons.size() : 0); }
  bool has_closing_season() const { return past_ && past_->seasons.OldestClosing() != nullptr; }
  // Whether a season's end has passed that the board has yet to act on.
  bool HasOverdueSeason() const;
  // Oldest first.
  template <typename Function>
  void ForEachSeason(Function visit) {
    if (past_) {
      for (const auto& [number, season] : past_->seasons) visit(*season);
    }
    visit(current_);
  }
  template <typename Function>
  void ForEachSeason(Function visit) const {
    const_cast<Board*>(this)->ForEachSeason([&](const Season& season) { visit(season); });
  }
  // By "current" or "", "previous" or an id. Fails with NotFound if it is not kept, and with
  // FailedPrecondition if the board has no seasons.
  absl::StatusOr<Season*> FindSeason(std::string_view wanted);
  // Each gives null if there is none.
  Season* SeasonNumbered(uint64_t number);
  Season* SeasonAtOrBefore(uint64_t number);
  bool TakesScores(const Season& season) const;
  // Ends the current season and opens the next. The board must have seasons.
  void EndSeasonNow();
  // Has the timer drop the seasons past `keep` whose tasks are finished, as each close does.
  void DropSurplusSoon();

  // Entries.

  // The sequence number for a change that is made now.
  uint64_t next_sequence() const;
  // `key` with the sequence number of one who has only now reached that standing.
  SortKey AsLatest(SortKey key) const;
  // Returns the entry's position. The shares replace those that it had, and must be a copy.
  size_t PutEntry(Season& season, std::string_view member, const Ladder::Stored& entry,
                  std::span<const Share> shares = {});
  // With its seat. `member` must not be a view into the board.
  void RemoveEntry(Season& season, std::string_view member);
  // Removes the member's entries, its hidden mark and its tier. Returns how many entries it had, or
  // none if the board knew nothing of it.
  std::optional<size_t> Forget(std::string_view member);

  // Hiding. A member is hidden by a mark on this board, which needs no entry, or by a ban.

  const Ranked& hidden_marks() const { return hidden_marks_; }
  bool IsHidden(std::string_view member) const;
  // Returns whether that is a change.
  bool SetHiddenMark(std::string_view member, bool hidden);
  // Makes the member's entries, in every season, agree with IsHidden. Returns whether any changed.
  bool RefreshHidden(std::string_view member);
  // The same, only if the member has a ban that may not have reached this board yet.
  void CatchUpWithBans(std::string_view member);

  // The league, in board_league.cc. But for the last two, these need the board to have one.

  // In the current season, with or without a seat.
  int TierOf(std::string_view member) const;
  // A member that has a seat in the current season moves to a cohort of the new tier.
  void SetTier(std::string_view member, int tier);
  // Gives a member with an entry in the current season the next free seat, unless it has one.
  void EnsureSeat(std::string_view member, std::string_view pool);
  // Fails with FailedPrecondition while the timer is scheduling close tasks, since only some of the
  // cohorts would be paid.
  absl::Status CheckDeletable() const;
  // Call before changing an entry of a season that has ended. If its cohort is still waiting to be
  // settled, this settles it, so that the outcome is that of the close.
  void SettleCohortOf(Season& season, std::string_view member);

  // The rolling window, in board_window.cc.

  // What reads see. Null if there is none.
  const Window* window() const { return windows_ ? windows_->served.get() : nullptr; }
  // As PrepareFor, for EndSeasonNow.
  absl::StatusOr<bool> PrepareToEndSeason(bool is_first_slice);

  // Counts the entries of all seasons, hidden ones too.
  size_t size() const override { return entries_; }
  size_t bytes() const override;
  Encoding encoding() const override { return current().ladder.visible().encoding(); }
  bool vacant() const override { return !own_settings_ && size() == 0 && hidden_marks_.empty(); }
  Ranked::Probe ProbeFor(const Hint& hint) const override;
  const Ranked* derived_ranking() const override;
  Ranked::Probe ProbeForRow(const Row& row) const override;
  absl::Status Apply(const Row& row) override;
  void Dump(Dumper& dump) const override;
  void Count(Census& census, int sign) const override;
  Deadlines NextDeadlines() const override;
  void CatchUp() override;
  void OnTimer() override;
  bool OwesWorkDueBy(WallTime time) const override;
  std::optional<std::string_view> MemberOf(const Row& row) const override;
  bool ForgetMember(std::string_view member) override { return Forget(member).has_value(); }
  size_t BytesReservedBy(const Row& row) override;
  bool IsConsistent() const override;
  // Makes its entries agree with today's bans.
  void OnRestored() override;

  // The current season, for the sorted-set commands. Their writes are in scores/scoring.cc.
  Layout layout() const override;
  std::optional<double> StoredScoreOf(std::string_view member) const override;
  absl::StatusOr<double> ScoreAfter(const ScoreWrite& write, std::optional<double> old) override;
  void Write(const ScoreWrite& write, double score) override;
  bool Erase(std::string_view member) override;

 private:
  static constexpr size_t kDenseSliceEntries = 1024;

  // A member's tier in the season numbered `from`. It drops from there for each season missed.
  struct StoredTier {
    int tier = 1;
    uint64_t from = 0;
  };

  // What only a board with seasons pays for. Of this, only the seasons and the tiers are rows.
  struct Past {
    SeasonHistory seasons;
    std::unique_ptr<StringTable<StoredTier>> tiers;  // Most members of tier 1 have none.
    SteadyTime next_check;                  // When to catch up, whatever the wall clock says.
    WallTime window_due = WallTime::max();  // When the window needs work; min() to turn.
    bool blocked = false;                   // The last close task could not be scheduled.
    // The closed seasons past `keep` that have yet to be considered for dropping.
    uint64_t surplus_from = 0;
    size_t surplus_left = 0;
  };

  // A window is built as a draft, in slices, and then takes the served one's place in one step.
  struct Windows {
    std::unique_ptr<Window> served;
    std::vector<std::unique_ptr<Window>> drafts;
  };

  template <typename Function>
  void ForEachWindow(Function visit) const {
    if (!windows_) return;
    if (windows_->served) visit(*windows_->served);
    for (const std::unique_ptr<Window>& draft : windows_->drafts) visit(*draft);
  }
  // Of every season and view.
  void ForEachLadder(absl::FunctionRef<void(Ladder&)> visit);
  Ladder NewLadder() const;
  absl::StatusOr<bool> PrepareDenseRanks(bool is_first_slice);
  // Of those that have bans, refreshes the members with one that is `relevant`.
  void RefreshBanned(absl::FunctionRef<bool(const Ban&)> relevant);

  // The other mutators, in board_rows.cc.
  void PutSettings(BoardSettings settings);
  // Returns whether the index is complete.
  bool ExtendDenseIndex();
  void AbandonDenseIndex();
  void DiscardDenseIndex();
  // Without a `close_task`, the season keeps the one it has.
  void PutSeason(uint64_t number, SeasonInfo info, std::optional<CloseTask> close_task = {});
  void DropSeason(Season& season);
  void EraseEntry(Season& season, std::string_view member);
  void SetShares(Season& season, std::string_view member, std::span<const Share> shares,
                 bool hidden);
  void MarkHidden(std::string_view member, bool hidden);
  void PutCohort(Season& season, uint32_t number, CohortInfo info);
  // For these three, none erases the row.
  void PutSeat(Season& season, std::string_view member, std::optional<Seat> seat);
  void PutTier(std::string_view member, std::optional<StoredTier> tier);
  void ServeWindow(const std::optional<WindowSpec>& spec);
  // Returns whether the draft is complete.
  bool ExtendDraft(const WindowSpec& spec);
  std::unique_ptr<Window>& FindOrAddDraft(const WindowSpec& spec);

  // Replay, in board_replay.cc.
  absl::Status ApplySettings(const Row& row);
  absl::Status ApplySeason(const Row& row);
  absl::Status ApplyEntry(const Row& row);
  absl::Status ApplySize(const Row& row);
  absl::Status ApplyCohort(const Row& row);
  absl::Status ApplySeat(const Row& row);
  absl::Status ApplyTier(const Row& row);
  absl::Status ApplyWindow(const Row& row);
  void DumpSeason(const Season& season, Dumper& dump) const;

  // The life of a season, in board_seasons.cc.
  void OpenSeason(uint64_t number, WallTime earliest_start);
  std::string IdWithSuffix(std::string_view id, uint64_t number);
  void ReaddressCloseTasks();
  void EndSeason(WallTime end);
  void RollOver();
  bool IsAheadOfTheClock() const;
  void RedateCurrentSeason(WallTime start);
  void PullBackEndedSeasons();
  void CloseAndDropSeasons();
  absl::Status CloseOldestClosingSeason();
  void DropSurplusSeasons();
  WallTime NextCloseTime() const;
  Deadlines CalendarDeadlines() const;
  bool HasSlicedWork() const;

  // In board_league.cc.
  const StoredTier* FindTier(std::string_view member) const;
  void TakeSeat(std::string_view member, int tier, std::string_view pool);
  bool HasUnsettledCohorts() const;
  // Whether the timer is going through an ended season's cohorts, and is not blocked.
  bool IsSettling() const { return past_ && !past_->blocked && HasUnsettledCohorts(); }
  absl::Status SettleSomeCohorts(Season& season);
  absl::Status SettleCohort(Season& season, uint32_t number);
  void MoveToTier(std::string_view member, int tier, const Season& played);

  // In board_window.cc.
  WindowSpec WindowEndingWith(uint64_t last, WallTime in_last, const BoardSettings& settings) const;
  absl::StatusOr<bool> PrepareWindow(const WindowSpec& spec, bool check_memory);
  bool IsTurning() const { return past_->window_due == WallTime::min(); }
  void AdvanceWindow();

  const BoardSettings* settings_ = &DefaultBoardSettings();
  std::unique_ptr<BoardSettings> own_settings_;
  Season current_;
  std::unique_ptr<Past> past_;        // Null unless the board has seasons.
  std::unique_ptr<Windows> windows_;  // Null unless it has, or is getting, a rolling window.
  Ranked hidden_marks_{1};            // By name: every key is zero.
  size_t entries_ = 0;
  uint64_t last_sequence_ = 0;  // Not a row: replay finds it among the entries.
};

// Fails with InvalidArgument unless `member` can be on a board.
absl::Status CheckBoardMember(std::string_view member);
// The NotFound errors.
absl::Status NoSuchBoard(std::string_view board);
absl::Status NoSuchEntry(std::string_view board);
// The FailedPrecondition error for a key without an option, such as "teams" or "league".
absl::Status LacksOption(std::string_view key, std::string_view option);
// Fails with NotFound if there is none.
absl::StatusOr<Board*> FindExistingBoard(Keyspace& keyspace, std::string_view name);
// What a key without seasons answers when a request names one: OK for the current season only.
absl::Status CheckNoSeason(std::string_view key, std::string_view season);
// The same for a board that is about to be created, which will have only its first season.
absl::Status CheckFirstSeason(Keyspace& keyspace, std::string_view board,
                              const BoardSettings& settings, std::string_view season);

}  // namespace rung

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/board/scores/season.h"
#include "core/board/scores/season_history.h"
#include "core/board/scores/settings.h"
#include "core/container/ranked.h"
#include "core/keyspace/value.h"
#include "core/sorted_set/sorted_scores.h"

namespace rung {

// A leaderboard: its settings, its seasons with their entries, and its hidden members.
//
// A reference to a season is good until a season ends or is dropped.
class Board final : public SortedScores {
 public:
  static constexpr ValueType kType = ValueType::kBoard;

  Board(Keyspace& keyspace, ValueId id);

  const BoardSettings& settings() const { return *settings_; }
  // The settings must be valid. Once there are entries the columns must stay, and once there are
  // seasons so must they.
  void Configure(BoardSettings next);

  // Does one slice of the work that Configure would need for dense ranks. Returns whether that was
  // the last, or fails if memory has no room for their index.
  absl::StatusOr<bool> PrepareDenseRanks(bool is_first_slice);

  Season& current() { return current_; }
  const Season& current() const { return current_; }
  size_t season_count() const { return 1 + (past_ ? past_->seasons.size() : 0); }
  // Oldest first.
  template <typename Function>
  void ForEachSeason(Function visit) {
    if (past_) {
      for (auto& [number, season] : past_->seasons) visit(season);
    }
    visit(current_);
  }
  template <typename Function>
  void ForEachSeason(Function visit) const {
    if (past_) {
      for (const auto& [number, season] : past_->seasons) visit(season);
    }
    visit(current_);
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
  // Call after a rename: gives up the ids that another board's close tasks use under the new name.
  void YieldSeasonIds();

  // `key` with the sequence number of one who has only now reached that standing.
  SortKey AsLatest(SortKey key) const;
  // Returns the entry's position.
  size_t PutEntry(Season& season, std::string_view member, const Ladder::Stored& entry);
  void EraseEntry(Season& season, std::string_view member);

  // By name. A member can be hidden without having an entry.
  const Ranked& hidden_members() const { return hidden_members_; }
  bool IsHidden(std::string_view member) const {
    return !hidden_members_.empty() && hidden_members_.Find(member);
  }
  // In every season. Returns whether that is a change.
  bool SetHidden(std::string_view member, bool hidden);

  // Counts the entries of all seasons, hidden ones too.
  size_t size() const override { return entries_; }
  size_t bytes() const override;
  Encoding encoding() const override { return current().ladder.visible().encoding(); }
  bool vacant() const override { return !own_settings_ && size() == 0 && hidden_members_.empty(); }
  Ranked::Probe ProbeFor(const Hint& hint) const override;
  Ranked::Probe ProbeForRow(const Row& row) const override;
  absl::Status Apply(const Row& row) override;
  void Dump(Dumper& dump) const override;
  void Count(Census& census, int sign) const override;
  Deadlines NextDeadlines() const override;
  void CatchUp() override;

  // The current season, for the sorted-set commands. Their writes are in score_commands.cc.
  Layout layout() const override;
  std::optional<double> StoredScoreOf(std::string_view member) const override;
  absl::StatusOr<double> ScoreAfter(const ScoreWrite& write, std::optional<double> old) override;
  void Write(const ScoreWrite& write, double score) override;
  bool Erase(std::string_view member) override;

 private:
  static constexpr size_t kDenseSliceEntries = 1024;

  // What only a board with seasons pays for. Apart from the seasons, none of it is in a row.
  struct Past {
    SeasonHistory seasons;
    SteadyTime next_check;  // When to catch up, whatever the wall clock says.
    bool blocked = false;   // The last close task could not be scheduled.
    // The closed seasons past `keep` that have yet to be considered for dropping.
    uint64_t surplus_from = 0;
    size_t surplus_left = 0;
  };

  // The other mutators, in board_rows.cc.
  void PutSettings(BoardSettings settings);
  // Returns whether the index is complete.
  bool ExtendDenseIndex();
  void AbandonDenseIndex();
  void DiscardDenseIndex();
  // Without a `close_task`, the season keeps the one it has.
  void PutSeason(uint64_t number, SeasonInfo info, std::optional<CloseTask> close_task = {});
  void DropSeason(Season& season);
  void MarkHidden(std::string_view member, bool hidden);

  absl::Status ApplySettings(const Row& row);
  absl::Status ApplySeason(const Row& row);
  absl::Status ApplyEntry(const Row& row);
  absl::Status ApplySize(const Row& row);

  // The life of a season, in board_seasons.cc.
  void OpenSeason(uint64_t number, WallTime earliest_start);
  std::string IdWithSuffix(std::string_view id, uint64_t number);
  void EndSeason(WallTime end);
  void RollOver();
  bool IsAheadOfTheClock() const;
  void RedateCurrentSeason(WallTime start);
  void PullBackEndedSeasons();
  void CloseAndDropSeasons();
  absl::Status CloseOldestClosingSeason();
  void DropSurplusSeasons();
  WallTime NextCloseTime() const;

  const BoardSettings* settings_ = &DefaultBoardSettings();
  std::unique_ptr<BoardSettings> own_settings_;
  Season current_;
  std::unique_ptr<Past> past_;  // Null unless the board has seasons.
  Ranked hidden_members_{1};    // Every key is zero.
  size_t entries_ = 0;
  uint64_t last_sequence_ = 0;  // Not a row: replay finds it among the entries.
};

// Fails with InvalidArgument unless `member` can be on a board.
absl::Status CheckBoardMember(std::string_view member);
// The NotFound errors.
absl::Status NoSuchBoard(std::string_view board);
absl::Status NoSuchEntry(std::string_view board);
// Fails with NotFound if there is none.
absl::StatusOr<Board*> FindExistingBoard(Keyspace& keyspace, std::string_view name);
// What a key without seasons answers when a request names one: OK for the current season only.
absl::Status CheckNoSeason(std::string_view key, std::string_view season);

}  // namespace rung

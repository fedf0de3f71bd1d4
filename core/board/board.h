#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/board/season.h"
#include "core/board/settings.h"
#include "core/container/ranked.h"
#include "core/keyspace/value.h"
#include "core/sorted_set/sorted_scores.h"

namespace rung {

// A leaderboard: its settings, its seasons with their entries, and its hidden members.
//
// Seasons are kept oldest first: the closed ones, then those that are closing, then the one that is
// open. A reference to a season is good until a season ends or the settings change.
class Board final : public SortedScores {
 public:
  static constexpr ValueType kType = ValueType::kBoard;

  Board(Keyspace& keyspace, ValueId id);

  const BoardSettings& settings() const { return *settings_; }
  // The settings must be valid. Once there are entries the columns must stay, and once there are
  // seasons so must they.
  void Configure(BoardSettings next);

  std::span<Season> seasons() { return seasons_; }
  Season& current() { return seasons_.back(); }
  const Season& current() const { return seasons_.back(); }
  // By "current" or "", "previous" or an id. Fails with NotFound if it is not kept, and with
  // FailedPrecondition if the board has no seasons.
  absl::StatusOr<Season*> FindSeason(std::string_view wanted);
  Season* SeasonNumbered(uint64_t number);
  bool TakesScores(const Season& season) const;
  // Ends the current season and opens the next. The board must have seasons.
  void EndSeasonNow();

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
  Deadlines NextDeadlines() const override;
  void CatchUp() override;

  // The current season, for the sorted-set commands. Their writes are in score_commands.cc.
  Layout layout() const override;
  std::optional<double> StoredScoreOf(std::string_view member) const override;
  absl::StatusOr<double> ScoreAfter(const ScoreWrite& write, std::optional<double> old) override;
  void Write(const ScoreWrite& write, double score) override;
  bool Erase(std::string_view member) override;

 private:
  // The other mutators, in board_rows.cc.
  void PutSettings(BoardSettings settings);
  void PutSeason(uint64_t number, SeasonInfo info);
  void DropOldestSeason();
  void MarkHidden(std::string_view member, bool hidden);

  absl::Status ApplySettings(const Row& row);
  absl::Status ApplySeason(const Row& row);
  absl::Status ApplyEntry(const Row& row);
  absl::Status ApplySize(const Row& row);

  // The life of a season, in board_seasons.cc.
  void OpenSeason(uint64_t number, WallTime earliest_start);
  void EndSeason(WallTime end);
  void CloseDueSeasons();
  absl::Status AnnounceClose(const SeasonInfo& season);
  size_t CountClosedSeasons() const;
  WallTime NextCloseTime() const;

  const BoardSettings* settings_ = &DefaultBoardSettings();
  std::unique_ptr<BoardSettings> own_settings_;
  std::vector<Season> seasons_;
  Ranked hidden_members_{1};  // Every key is zero.
  size_t entries_ = 0;
  uint64_t last_sequence_ = 0;             // Not a row: replay finds it among the entries.
  WallTime retry_time_ = WallTime::min();  // Set when a closing task could not be scheduled.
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

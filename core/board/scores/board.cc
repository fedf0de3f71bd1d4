// Settings and members. Rows are in board_rows.cc, and seasons in board_seasons.cc.
#include "core/board/scores/board.h"

#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "core/keyspace/keyspace.h"

namespace rung {

Board::Board(Keyspace& keyspace, ValueId id)
    : SortedScores(keyspace, id, kType),
      current_{.ladder = Ladder(settings(), keyspace.ziplist_limits())} {}

absl::StatusOr<bool> Board::PrepareDenseRanks(bool is_first_slice) {
  // Later slices check only that other calls have not filled the memory meanwhile.
  size_t bytes = is_first_slice ? 0 : kDenseSliceEntries * current_.ladder.BytesPerDenseRank();
  if (is_first_slice) {
    ForEachSeason([&](const Season& season) { bytes += season.ladder.EstimateDenseIndexBytes(); });
  }
  if (absl::Status room = keyspace().CheckMemoryFor(bytes); !room.ok()) {
    if (!is_first_slice) AbandonDenseIndex();
    return room;
  }
  return size() <= kDenseSliceEntries || ExtendDenseIndex();
}

SortKey Board::AsLatest(SortKey key) const {
  key[settings().columns.tie_words()] = last_sequence_ + 1;
  return key;
}

bool Board::SetHidden(std::string_view member, bool hidden) {
  if (IsHidden(member) == hidden) return false;
  MarkHidden(member, hidden);
  ForEachSeason([&](Season& season) {
    if (const std::optional<Ladder::Found> found = season.ladder.Find(member)) {
      PutEntry(season, member, {found->key, hidden, found->metadata});
    }
  });
  return true;
}

size_t Board::bytes() const {
  size_t total = sizeof(*this) + hidden_members_.bytes();
  if (own_settings_) total += sizeof(BoardSettings);
  if (past_) total += sizeof(Past) + past_->seasons.size() * sizeof(Season);
  ForEachSeason([&](const Season& season) { total += season.ladder.bytes(); });
  return total;
}

void Board::Count(Census& census, int sign) const {
  if (past_ && past_->blocked) census.blocked_boards += sign;
}

Ranked::Probe Board::ProbeFor(const Hint& hint) const {
  Ranked::Probe probe{&current().ladder.visible(), hint.member};
  if (hint.score) probe.new_word = settings().columns.KeyOf({*hint.score})[0];
  return probe;
}

SortedScores::Layout Board::layout() const {
  return {.items = current().ladder.visible(),
          .highest_first = settings().columns.score == Order::kDescending,
          .generation = current().number + 1};
}

std::optional<double> Board::StoredScoreOf(std::string_view member) const {
  if (!IsHidden(member)) return ScoreOf(member);
  const std::optional<Ladder::Found> found = current().ladder.Find(member);
  return found ? std::optional(settings().columns.ScoreOf(found->key)) : std::nullopt;
}

bool Board::Erase(std::string_view member) {
  if (!StoredScoreOf(member)) return false;
  EraseEntry(current(), std::string(member));  // The view may be into the entry.
  return true;
}

absl::Status CheckBoardMember(std::string_view member) {
  if (member.empty()) return absl::InvalidArgumentError("member is empty; give a name");
  return CheckBytes("member", member.size(), kMaxMemberBytes);
}

absl::Status NoSuchBoard(std::string_view board) {
  return absl::NotFoundError(absl::StrFormat("there is no board \"%s\"", board));
}

absl::Status NoSuchEntry(std::string_view board) {
  return absl::NotFoundError(absl::StrFormat("the member has no score on \"%s\"", board));
}

absl::StatusOr<Board*> FindExistingBoard(Keyspace& keyspace, std::string_view name) {
  RUNG_ASSIGN_OR_RETURN(Board * board, keyspace.Find<Board>(name));
  if (board == nullptr) return NoSuchBoard(name);
  return board;
}

}  // namespace rung

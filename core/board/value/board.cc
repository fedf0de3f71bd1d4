// Settings, entries and hiding. The header says where the rest is.
#include "core/board/value/board.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "core/board/ladder/sequence.h"
#include "core/board/rules/bans.h"
#include "core/keyspace/keyspace.h"

namespace rung {

Board::Board(Keyspace& keyspace, ValueId id)
    : SortedScores(keyspace, id, kType), current_{.ladder = NewLadder()} {}

Ladder Board::NewLadder() const {
  return {settings().columns, settings().rank_style, keyspace().ziplist_limits()};
}

void Board::ForEachLadder(absl::FunctionRef<void(Ladder&)> visit) {
  ForEachSeason([&](Season& season) {
    visit(season.ladder);
    if (season.teams() != nullptr) visit(season.teams()->ladder());
  });
  ForEachWindow([&](Window& window) { visit(window.ladder()); });
}

absl::StatusOr<bool> Board::PrepareFor(const BoardSettings& next, bool is_first_slice) {
  if (next.rolling() != 0) {
    const WindowSpec spec = WindowEndingWith(current_.number, keyspace().now().wall, next);
    RUNG_ASSIGN_OR_RETURN(const bool ready, PrepareWindow(spec, is_first_slice));
    if (!ready) return false;
  }
  if (next.rank_style != RankStyle::kDense || settings().rank_style == RankStyle::kDense) {
    return true;
  }
  return PrepareDenseRanks(is_first_slice);
}

absl::StatusOr<bool> Board::PrepareDenseRanks(bool is_first_slice) {
  // Later slices check only that other calls have not filled the memory meanwhile.
  size_t bytes = is_first_slice ? 0 : kDenseSliceEntries * current_.ladder.BytesPerDenseRank();
  if (is_first_slice) {
    ForEachLadder([&](const Ladder& ladder) { bytes += ladder.EstimateDenseIndexBytes(); });
  }
  if (absl::Status room = keyspace().CheckMemoryFor(bytes); !room.ok()) {
    if (!is_first_slice) AbandonDenseIndex();
    return room;
  }
  return size() <= kDenseSliceEntries || ExtendDenseIndex();
}

void Board::OnRenamed(std::string_view old_name) {
  if (past_) ReaddressCloseTasks();
  RefreshBanned([&](const Ban& ban) {
    return ban.state != BanState::kInForce || ban.Hides(old_name) != ban.Hides(name());
  });
}

void Board::OnRestored() {
  std::vector<std::string> hidden;  // Their bans may have been lifted.
  ForEachSeason([&](const Season& season) {
    const Ranked* entries = season.ladder.hidden();
    if (entries == nullptr) return;
    entries->Visit(0, entries->size(), Direction::kForward, [&](const RankedItem& item) {
      if (!IsHidden(item.member)) hidden.emplace_back(item.member);
      return true;
    });
  });
  for (const std::string& member : hidden) RefreshHidden(member);
  RefreshBanned([&](const Ban& ban) { return ban.Hides(name()); });
}

// Goes through the bans or the entries, whichever are fewer.
void Board::RefreshBanned(absl::FunctionRef<bool(const Ban&)> relevant) {
  const StringTable<std::string>& bans = keyspace().bans().rows();
  std::vector<std::string> members;
  const auto consider = [&](std::string_view member, const std::string* row) {
    if (row != nullptr && std::ranges::any_of(Bans::InRow(*row), relevant)) {
      members.emplace_back(member);
    }
    return true;
  };
  keyspace().CountWork(std::min(size(), bans.size()));
  if (bans.size() <= size()) {
    for (size_t i = 0; i < bans.size(); ++i) {
      consider(bans.key(bans.HandleAt(i)), &bans.value(bans.HandleAt(i)));
    }
  } else {
    ForEachSeason([&](const Season& season) {
      for (const Ranked* entries : {&season.ladder.visible(), season.ladder.hidden()}) {
        if (entries == nullptr) continue;
        entries->Visit(0, entries->size(), Direction::kForward, [&](const RankedItem& item) {
          return consider(item.member, bans.Find(item.member));
        });
      }
    });
  }
  for (const std::string& member : members) RefreshHidden(member);
}

uint64_t Board::next_sequence() const {
  return NextTieSequence(last_sequence_, keyspace().now().wall);
}

SortKey Board::AsLatest(SortKey key) const {
  key[settings().columns.tie_words()] = next_sequence();
  return key;
}

void Board::RemoveEntry(Season& season, std::string_view member) {
  if (season.SeatOf(member) != nullptr) {
    SettleCohortOf(season, member);
    PutSeat(season, member, std::nullopt);
  }
  EraseEntry(season, member);
}

std::optional<size_t> Board::Forget(std::string_view member) {
  size_t entries = 0;
  keyspace().CountWork(season_count());
  ForEachSeason([&](Season& season) {
    if (!season.ladder.Get(member)) return;
    RemoveEntry(season, member);
    ++entries;
  });
  const bool had_mark = SetHiddenMark(member, false);
  const bool had_tier = FindTier(member) != nullptr;
  if (had_tier) PutTier(member, std::nullopt);
  return entries > 0 || had_mark || had_tier ? std::optional(entries) : std::nullopt;
}

bool Board::IsHidden(std::string_view member) const {
  RootTable& bans = keyspace().bans();
  return (!hidden_marks_.empty() && hidden_marks_.Find(member)) ||
         (!bans.rows().empty() && Bans(bans).Hide(member, name()));
}

bool Board::SetHiddenMark(std::string_view member, bool hidden) {
  if (hidden_marks_.Find(member).has_value() == hidden) return false;
  MarkHidden(member, hidden);
  RefreshHidden(member);
  return true;
}

bool Board::RefreshHidden(std::string_view member) {
  const bool hidden = IsHidden(member);
  bool changed = false;
  keyspace().CountWork(season_count());
  ForEachSeason([&](Season& season) {
    const std::optional<Ladder::Stored> entry = season.ladder.Get(member);
    if (!entry || entry->hidden == hidden) return;
    SettleCohortOf(season, member);
    const std::span<const Share> shares = season.SharesOf(member);
    PutEntry(season, member, {entry->key, hidden, entry->metadata},
             Shares(shares.begin(), shares.end()));
    changed = true;
  });
  return changed;
}

void Board::CatchUpWithBans(std::string_view member) {
  RootTable& bans = keyspace().bans();
  if (bans.rows().empty()) return;
  const auto unfinished = [](const Ban& ban) { return ban.state != BanState::kInForce; };
  if (std::ranges::any_of(Bans(bans).Of(member), unfinished)) RefreshHidden(member);
}

size_t Board::bytes() const {
  size_t total = sizeof(*this) + hidden_marks_.bytes();
  if (own_settings_) total += sizeof(BoardSettings);
  if (past_) total += sizeof(Past) + past_->seasons.size() * sizeof(Season);
  if (past_ && past_->tiers) total += past_->tiers->bytes();
  ForEachSeason([&](const Season& season) { total += season.bytes(); });
  ForEachWindow([&](const Window& window) { total += window.ladder().bytes(); });
  return total;
}

void Board::Count(Census& census, int sign) const {
  if (past_ && past_->blocked) census.blocked_boards += sign;
}

Ranked::Probe Board::ProbeFor(const Hint& hint) const {
  Ranked::Probe probe{&current().ladder.visible(), hint.member};
  if (hint.score) probe.new_word = settings().columns.KeyOf({*hint.score})[0];
  if (current().teams() != nullptr) current().teams()->Prefetch(hint.member);
  return probe;
}

const Ranked* Board::derived_ranking() const {
  return window() == nullptr ? nullptr : &window()->ladder().visible();
}

SortedScores::Layout Board::layout() const {
  return {.items = current().ladder.visible(),
          .highest_first = settings().columns.score == Order::kDescending,
          .generation = current().number + 1};
}

std::optional<double> Board::StoredScoreOf(std::string_view member) const {
  const std::optional<Ladder::Stored> found = current().ladder.Get(member);
  return found ? std::optional(settings().columns.ScoreOf(found->key)) : std::nullopt;
}

bool Board::Erase(std::string_view member) {
  if (!StoredScoreOf(member)) return false;
  keyspace().NoteEvent(KeyEvent::kTrimmed, *this);
  RemoveEntry(current(), std::string(member));  // The view may be into the entry.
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

absl::Status LacksOption(std::string_view key, std::string_view option) {
  return absl::FailedPreconditionError(
      absl::StrFormat("\"%s\" has no %s; set that on the board first", key, option));
}

absl::StatusOr<Board*> FindExistingBoard(Keyspace& keyspace, std::string_view name) {
  RUNG_ASSIGN_OR_RETURN(Board * board, keyspace.Find<Board>(name));
  if (board == nullptr) return NoSuchBoard(name);
  return board;
}

}  // namespace rung

#include "core/board/management/convert.h"

#include <utf8cpp/utf8.h>

#include <cmath>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "core/keyspace/keyspace.h"

namespace rung {
namespace {

absl::Status CheckConvertible(const SortedSet& set) {
  if (set.size() > kMaxConvertedMembers) {
    return absl::FailedPreconditionError(
        absl::StrFormat("\"%s\" has %d members, and the limit for converting is %d; export it, "
                        "and import that into a new board",
                        set.name(), set.size(), kMaxConvertedMembers));
  }
  absl::Status status;
  set.ForEachScore([&](std::string_view member, double score) {
    if (!member.empty() && utf8::is_valid(member) && std::isfinite(score)) return true;
    status = absl::FailedPreconditionError(absl::StrFormat(
        "\"%s\" holds \"%s\" with the score %g, but a board takes only names in UTF-8 and finite "
        "scores; remove that member first",
        set.name(), absl::CHexEscape(std::string(member.substr(0, 64))), score));
    return false;
  });
  return status;
}

}  // namespace

absl::StatusOr<Board*> ConvertToBoard(const SortedSet& set, const BoardSettings& settings,
                                      Keyspace& keyspace) {
  RUNG_RETURN_IF_ERROR(CheckConvertible(set));
  // The board and its rows in the log, at their largest, are there before the set is freed.
  const size_t rankings = settings.rolling() != 0 ? 2 : 1;
  const size_t copies = 2 + rankings * (settings.rank_style == RankStyle::kDense ? 2 : 1);
  const size_t key_bytes = settings.columns.tie_words() * sizeof(uint64_t);
  RUNG_RETURN_IF_ERROR(keyspace.CheckMemoryFor(copies * (set.bytes() + set.size() * key_bytes)));

  const std::optional<WallTime> expiry = keyspace.ExpiryOf(set);
  // This drops the set, which stays readable until the keyspace settles.
  Board& board = keyspace.Create<Board>(std::string(set.name()));
  board.Configure(settings);
  if (expiry) keyspace.SetExpiry(board, expiry);

  board.current().ladder.Reserve(set.size());
  const bool lowest_first = settings.columns.score == Order::kAscending;
  set.Visit(0, set.size(), lowest_first ? Direction::kForward : Direction::kBackward,
            [&](std::string_view member, double score) {
              board.PutEntry(board.current(), member,
                             {board.AsLatest(settings.columns.KeyOf({score}))});
              return true;
            });
  return &board;
}

}  // namespace rung

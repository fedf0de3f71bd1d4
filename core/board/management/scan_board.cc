#include "core/board/management/scan_board.h"

#include <utf8cpp/utf8.h>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/base/page_token.h"
#include "core/board/scores/ranking.h"
#include "core/container/string_table.h"

namespace rung {

absl::StatusOr<ScanBoard::Result> ScanBoard::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const size_t count, PageSize("page_size", page_size, kMaxPageEntries));
  const Listing listing("ScanBoard", board, static_cast<uint64_t>(options.view));
  RUNG_ASSIGN_OR_RETURN(const std::string position, listing.PositionOf(page_token));
  ByteReader in(position);
  const Ranking::Source source{.key = in.Varint(), .season = in.Varint()};
  uint64_t cursor = in.Varint();
  const uint64_t hash_seed = in.Fixed64();
  if (!position.empty() && !in.done()) return ForeignPageToken();
  if (!position.empty() && hash_seed != HashOf("")) {
    return absl::AbortedError("the scan began on another node, or before a restart; start again");
  }
  RUNG_ASSIGN_OR_RETURN(const Ranking ranking,
                        position.empty() ? Ranking::Open(keyspace, board, season, options)
                                         : Ranking::Reopen(keyspace, board, source, options));
  if (!position.empty() && ranking.source().season != source.season) {
    return absl::AbortedError("the rolling window has turned since the scan began; start again");
  }

  Result page{.total = ranking.size(), .season = ranking.season(), .rank_style = ranking.style()};
  size_t bytes = 0;
  cursor = ranking.Scan(cursor, [&](BoardEntry entry, std::string sort_key) {
    page.items.push_back({std::move(entry), std::move(sort_key)});
    bytes += ReplySize(page.items.back());
    return page.items.size() < count && bytes < reply_budget;
  });
  // A scan is for making a copy, in which a member that had been mended would be a loss.
  for (const Item& item : page.items) {
    if (utf8::is_valid(item.entry.member)) continue;
    return absl::FailedPreconditionError(absl::StrFormat(
        "\"%s\" has a member that is not UTF-8; read it with SortedSetService.Scan", board));
  }
  if (cursor != 0) {
    ByteWriter next;
    next.Varint(ranking.source().key).Varint(ranking.source().season).Varint(cursor);
    page.next_page_token = listing.TokenFor(next.Fixed64(HashOf("")).view());
  }
  return page;
}

}  // namespace rung

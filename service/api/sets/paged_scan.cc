#include "service/api/sets/paged_scan.h"

#include "core/base/bytes.h"
#include "core/base/status.h"
#include "core/container/string_table.h"

namespace rung::service {
namespace {

uint32_t HashSeedMark() { return HashOf(""); }

}  // namespace

std::string CursorToken(const Listing& listing, uint64_t cursor) {
  if (cursor == 0) return "";
  return listing.TokenFor(ByteWriter().Varint(HashSeedMark()).Varint(cursor).view());
}

absl::StatusOr<uint64_t> ToCursor(const Listing& listing, std::string_view token) {
  if (token.empty()) return 0;
  RUNG_ASSIGN_OR_RETURN(const std::string position, listing.PositionOf(token));
  ByteReader in(position);
  const uint64_t mark = in.Varint();
  const uint64_t cursor = in.Varint();
  if (!in.done()) return ForeignPageToken();
  if (mark == HashSeedMark()) return cursor;
  return absl::InvalidArgumentError(
      "page_token is from before a restart, or from another node; start the listing again");
}

}  // namespace rung::service

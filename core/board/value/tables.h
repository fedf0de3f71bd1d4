// A board's tables, and the layout of the rows that both the log and a checkpoint write. See
// docs/storage-format.md.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/base/bytes.h"
#include "core/board/seasons/season.h"
#include "core/keyspace/effects.h"
#include "core/keyspace/row_fields.h"

namespace rung::board_rows {

inline constexpr Table kSettings = 0;  // Nothing -> BoardSettings.
inline constexpr Table kSeasons = 1;   // Number -> SeasonInfo. Erasing one erases its other rows.
inline constexpr Table kEntries = 2;   // Season's number, member -> hidden, shares, key, metadata.
inline constexpr Table kHidden = 3;    // Member -> nothing.
inline constexpr Table kSizes = 4;     // In checkpoints only: season's number -> visible entries.
inline constexpr Table kCohorts = 6;   // Season's number, cohort's number -> CohortInfo.
inline constexpr Table kSeats = 7;     // Season's number, member -> Seat.
inline constexpr Table kTiers = 8;     // Member -> tier, the season from which it counts.
inline constexpr Table kWindow = 9;    // Nothing -> the WindowSpec that reads see.

// These two are in the log only. Each put is one more slice of work, which a follower would
// otherwise do all at once.
inline constexpr Table kDenseSlices = 5;    // Of the index for dense ranks. An erase gives it up.
inline constexpr Table kWindowSlices = 10;  // Nothing -> the WindowSpec of the draft.

inline constexpr uint8_t kCloseTaskField = 1;  // Of a season's row.
inline constexpr uint8_t kSharesField = 1;     // Of an entry's row.

inline ByteWriter SeasonKey(uint64_t number) {
  ByteWriter out;
  out.Varint(number);
  return out;
}

inline ByteWriter MemberKey(const Season& season, std::string_view member) {
  ByteWriter out;
  out.Varint(season.number).Raw(member);
  return out;
}

inline ByteWriter TwoNumbers(uint64_t first, uint64_t second) {
  ByteWriter out;
  out.Varint(first).Varint(second);
  return out;
}

inline ByteWriter SeasonRow(const Season& season) {
  const SeasonInfo& info = *season.info;
  ByteWriter out;
  out.Bytes(info.id).Byte(static_cast<uint8_t>(info.state));
  out.Signed(info.start.time_since_epoch().count()).Signed(info.end.time_since_epoch().count());
  FieldWriter fields;
  if (season.close_task() != nullptr) fields.Add(kCloseTaskField, season.close_task()->Encode());
  out.Raw(fields.view());
  return out;
}

inline ByteWriter EntryRow(const Ladder::Stored& entry, std::span<const Share> shares,
                           int tie_words) {
  FieldWriter fields;
  if (!shares.empty()) fields.Add(kSharesField, EncodeShares(shares).view());
  ByteWriter out;
  RowHead::Write(entry.hidden, fields, out);
  for (int word = 0; word < tie_words; ++word) out.Fixed64(entry.key[word]);
  out.Varint(entry.key[tie_words]).Raw(entry.metadata);
  return out;
}

}  // namespace rung::board_rows

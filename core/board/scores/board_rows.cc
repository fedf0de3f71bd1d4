// A board's rows: the mutators that log them, and how they are replayed and dumped.
#include <algorithm>
#include <chrono>
#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/board/scores/board.h"
#include "core/keyspace/keyspace.h"
#include "core/keyspace/row_fields.h"

namespace rung {
namespace {

constexpr Table kSettingsTable = 0;  // Nothing -> BoardSettings.
constexpr Table kSeasonTable = 1;    // Number -> SeasonInfo. Erasing one erases its entries too.
constexpr Table kEntryTable = 2;     // Season's number, member -> hidden, key, metadata.
constexpr Table kHiddenTable = 3;    // Member -> nothing.
constexpr Table kSizeTable = 4;      // In checkpoints only: season's number -> its visible entries.
// In the log only. A put is one more slice of the index for dense ranks, and an erase gives it up.
// Without these, a follower would build the whole index at once when the settings change.
constexpr Table kDenseIndexTable = 5;

constexpr uint8_t kCloseTaskField = 1;  // Of a season's row.

ByteWriter SeasonKey(uint64_t number) {
  ByteWriter out;
  out.Varint(number);
  return out;
}

ByteWriter SeasonRow(const Season& season) {
  const SeasonInfo& info = *season.info;
  ByteWriter out;
  out.Bytes(info.id).Byte(static_cast<uint8_t>(info.state));
  out.Signed(info.start.time_since_epoch().count()).Signed(info.end.time_since_epoch().count());
  FieldWriter fields;
  if (season.close_task) fields.Add(kCloseTaskField, season.close_task->Encode());
  out.Raw(fields.view());
  return out;
}

ByteWriter EntryKey(const Season& season, std::string_view member) {
  ByteWriter out;
  out.Varint(season.number).Raw(member);
  return out;
}

ByteWriter EntryRow(const Ladder::Stored& entry, int tie_words) {
  ByteWriter out;
  out.Byte(entry.hidden);
  for (int word = 0; word < tie_words; ++word) out.Fixed64(entry.key[word]);
  out.Varint(entry.key[tie_words]).Raw(entry.metadata);
  return out;
}

}  // namespace

void Board::PutSettings(BoardSettings settings) {
  LogPut(kSettingsTable, "", settings.Encode());
  if (settings.columns != settings_->columns) {
    current().ladder = Ladder(settings, keyspace().ziplist_limits());
  }
  ForEachSeason([&](Season& season) { season.ladder.SetRankStyle(settings.rank_style); });
  if (settings_->rank_style == RankStyle::kDense && settings.rank_style != RankStyle::kDense) {
    DiscardDenseIndex();
  }
  own_settings_ = std::make_unique<BoardSettings>(std::move(settings));
  settings_ = own_settings_.get();
}

bool Board::ExtendDenseIndex() {
  LogPut(kDenseIndexTable, "", "");
  size_t left = kDenseSliceEntries;
  ForEachSeason([&](Season& season) { left -= season.ladder.ExtendDenseIndex(left); });
  return left > 0;
}

void Board::AbandonDenseIndex() {
  LogErase(kDenseIndexTable, "");
  if (settings().rank_style != RankStyle::kDense) DiscardDenseIndex();
}

void Board::DiscardDenseIndex() {
  ForEachSeason([&](Season& season) { keyspace().Discard(season.ladder.TakeDenseIndex()); });
}

void Board::PutSeason(uint64_t number, SeasonInfo info, std::optional<CloseTask> close_task) {
  Touch();
  if (!past_) {
    // A board's first season takes over the ladder that it had without seasons.
    past_ = std::make_unique<Past>();
    current_.number = number;
  } else if (number > current_.number) {
    Season next{.number = number, .ladder = Ladder(settings(), keyspace().ziplist_limits())};
    past_->seasons.Add(std::exchange(current_, std::move(next)));
  }
  Season& season = *SeasonNumbered(number);
  if (&season == &current_) {
    // As when it is loaded: the clock that dated it may have been wrong.
    const Now& now = keyspace().now();
    past_->next_check = now.steady + std::chrono::days(info.start > now.wall ? 0 : 1);
    current_.info = std::move(info);
  } else {
    past_->seasons.SetInfo(season, std::move(info));
  }
  if (close_task) season.close_task = std::make_unique<CloseTask>(*std::move(close_task));
  LogPut(kSeasonTable, SeasonKey(number).view(), SeasonRow(season).view());
}

void Board::DropSeason(Season& season) {
  LogErase(kSeasonTable, SeasonKey(season.number).view());
  entries_ -= season.ladder.size();
  keyspace().Discard(past_->seasons.Take(season));
}

size_t Board::PutEntry(Season& season, std::string_view member, const Ladder::Stored& entry) {
  const int tie_words = settings().columns.tie_words();
  LogPut(kEntryTable, EntryKey(season, member).view(), EntryRow(entry, tie_words).view());
  last_sequence_ = std::max(last_sequence_, entry.key[tie_words]);
  entries_ -= season.ladder.size();
  const size_t position = season.ladder.Put(member, entry);
  entries_ += season.ladder.size();
  return position;
}

void Board::EraseEntry(Season& season, std::string_view member) {
  LogErase(kEntryTable, EntryKey(season, member).view());
  entries_ -= season.ladder.size();
  season.ladder.Erase(member);
  entries_ += season.ladder.size();
}

void Board::MarkHidden(std::string_view member, bool hidden) {
  if (hidden) {
    LogPut(kHiddenTable, member, "");
    hidden_members_.Put(member, {}, keyspace().ziplist_limits());
  } else {
    LogErase(kHiddenTable, member);
    hidden_members_.Erase(member);
  }
}

Ranked::Probe Board::ProbeForRow(const Row& row) const {
  ByteReader key(row.key);
  if (row.table != kEntryTable || key.Varint() != current().number) return {};
  Ranked::Probe probe{&current().ladder.visible(), key.Rest()};
  if (ByteReader in(row.value.value_or("")); in.Byte() == 0 && in.ok()) {
    probe.new_word = in.Fixed64();
  }
  return probe;
}

absl::Status Board::Apply(const Row& row) {
  switch (row.table) {
    case kSettingsTable:
      return ApplySettings(row);
    case kSeasonTable:
      return ApplySeason(row);
    case kEntryTable:
      return ApplyEntry(row);
    case kHiddenTable:
      MarkHidden(row.key, row.value.has_value());
      return absl::OkStatus();
    case kSizeTable:
      return ApplySize(row);
    case kDenseIndexTable:
      row.value ? static_cast<void>(ExtendDenseIndex()) : AbandonDenseIndex();
      return absl::OkStatus();
    default:
      return Malformed(row);
  }
}

absl::Status Board::ApplySettings(const Row& row) {
  absl::StatusOr<BoardSettings> decoded = BoardSettings::Decode(row.value.value_or(""));
  if (!decoded.ok()) {
    // The cause is worth telling: it may be a time zone that this machine lacks.
    return absl::Status(decoded.status().code(),
                        absl::StrFormat("cannot load the settings of the board \"%s\": %s", name(),
                                        decoded.status().message()));
  }
  const bool fresh = size() == 0 && season_count() == 1;
  if (!fresh && decoded->columns != settings().columns) return Malformed(row);
  PutSettings(*std::move(decoded));
  return absl::OkStatus();
}

absl::Status Board::ApplySeason(const Row& row) {
  ByteReader key(row.key);
  const uint64_t number = key.Varint();
  if (!key.done() || !settings().seasons) return Malformed(row);
  Season* kept = SeasonNumbered(number);
  if (!row.value) {
    if (kept == nullptr || kept == &current_) return Malformed(row);
    DropSeason(*kept);
    return absl::OkStatus();
  }
  ByteReader in(*row.value);
  SeasonInfo info{.id = std::string(in.Bytes())};
  info.state = static_cast<SeasonState>(in.Byte());
  info.start = WallTime(Duration(in.Signed()));
  info.end = WallTime(Duration(in.Signed()));
  FieldReader fields(in.Rest());
  std::optional<CloseTask> close_task;
  if (const auto bytes = fields.Take(kCloseTaskField)) close_task = CloseTask::Decode(*bytes);
  const bool kept_or_later = kept != nullptr || number > current_.number;
  if (!in.ok() || !fields.done() || !kept_or_later) return Malformed(row);
  PutSeason(number, std::move(info), std::move(close_task));
  return absl::OkStatus();
}

absl::Status Board::ApplyEntry(const Row& row) {
  ByteReader key(row.key);
  Season* season = SeasonNumbered(key.Varint());
  if (season == nullptr || !key.ok()) return Malformed(row);
  if (!row.value) {
    EraseEntry(*season, key.Rest());
    return absl::OkStatus();
  }
  ByteReader in(*row.value);
  Ladder::Stored entry{.hidden = in.Byte() != 0};
  const int tie_words = settings().columns.tie_words();
  for (int word = 0; word < tie_words; ++word) entry.key[word] = in.Fixed64();
  entry.key[tie_words] = in.Varint();
  entry.metadata = in.Rest();
  if (!in.ok()) return Malformed(row);
  PutEntry(*season, key.Rest(), entry);
  return absl::OkStatus();
}

absl::Status Board::ApplySize(const Row& row) {
  Season* season = SeasonNumbered(ByteReader(row.key).Varint());
  const std::optional<size_t> size = ReadSize(row);
  if (season == nullptr || !size) return Malformed(row);
  Touch();
  season->ladder.Reserve(*size);
  return absl::OkStatus();
}

void Board::Dump(Dumper& dump) const {
  // Entries cannot be read without these, so they go in the part that replay is sure to meet first.
  dump.Once(0, [&] {
    if (own_settings_) dump.Put(kSettingsTable, "", settings().Encode());
    ForEachSeason([&](const Season& season) {
      const ByteWriter key = SeasonKey(season.number);
      if (season.info) dump.Put(kSeasonTable, key.view(), SeasonRow(season).view());
      dump.PutSize(kSizeTable, key.view(), season.ladder.visible());
    });
  });
  dump.InOrder(1, hidden_members_,
               [&](const RankedItem& item) { dump.Put(kHiddenTable, item.member, ""); });
  ForEachSeason([&](const Season& season) {
    for (const bool hidden : {false, true}) {
      const Ranked* entries = hidden ? season.ladder.hidden() : &season.ladder.visible();
      if (entries == nullptr) continue;
      dump.InOrder(2 + 2 * season.number + hidden, *entries, [&](const RankedItem& item) {
        const Ladder::Stored entry{item.key, hidden, season.ladder.MetadataOf(item.member)};
        dump.Put(kEntryTable, EntryKey(season, item.member).view(),
                 EntryRow(entry, settings().columns.tie_words()).view());
      });
    }
  });
}

}  // namespace rung

// How a board's rows are replayed, and written into a checkpoint.
#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "core/board/value/board.h"
#include "core/board/value/tables.h"
#include "core/keyspace/keyspace.h"

namespace rung {
namespace {

// The parts of a dump. After these, each season has four.
constexpr uint64_t kHeadPart = 0;
constexpr uint64_t kHiddenPart = 1;
constexpr uint64_t kTiersPart = 2;
constexpr uint64_t kFirstSeasonPart = 3;
constexpr uint64_t kPartsPerSeason = 4;

}  // namespace

Ranked::Probe Board::ProbeForRow(const Row& row) const {
  ByteReader key(row.key);
  if (row.table != board_rows::kEntries || key.Varint() != current().number) return {};
  Ranked::Probe probe{&current().ladder.visible(), key.Rest()};
  if (ByteReader in(row.value.value_or("")); RowHead::Read(in).first == 0 && in.ok()) {
    probe.new_word = in.Fixed64();
  }
  return probe;
}

std::optional<std::string_view> Board::MemberOf(const Row& row) const {
  if (row.table == board_rows::kHidden || row.table == board_rows::kTiers) return row.key;
  if (row.table != board_rows::kEntries && row.table != board_rows::kSeats) return std::nullopt;
  ByteReader key(row.key);
  key.Varint();
  return key.Rest();
}

size_t Board::BytesReservedBy(const Row& row) {
  if (row.table == board_rows::kSizes) return IndexBytesForSize(row);
  if (row.table != board_rows::kCohorts && row.table != board_rows::kSeats) return 0;
  // Naming a cohort makes all those before it.
  ByteReader key(row.key);
  const Season* season = SeasonNumbered(key.Varint());
  const uint64_t number = row.table == board_rows::kCohorts
                              ? std::min<uint64_t>(key.Varint(), kMaxMembersPerKey)
                              : Seat::Decode(row.value.value_or("")).value_or(Seat{}).cohort;
  const Cohorts* cohorts = season == nullptr ? nullptr : season->cohorts();
  const uint64_t made = cohorts == nullptr ? 0 : cohorts->size();
  return (number - std::min(number, made)) * sizeof(Cohort);
}

bool Board::IsConsistent() const {
  bool consistent =
      settings().Validate().ok() && settings().seasons.has_value() == (past_ != nullptr);
  const std::string_view queue = settings().close_queue();
  consistent &= queue.empty() || CheckKey("close_queue", queue).ok();
  const int top_tier = settings().league ? settings().league->top_tier() : 0;
  ForEachSeason([&](const Season& season) {
    const bool open = !season.info || season.info->state == SeasonState::kOpen;
    consistent &= open == (&season == &current_);
    const Cohorts* cohorts = season.cohorts();
    if (cohorts == nullptr) return;
    consistent &= cohorts->seats().size() <= season.ladder.size();
    for (uint32_t number = 1; number <= cohorts->size(); ++number) {
      const int tier = cohorts->at(number).info.tier;
      consistent &= tier >= 1 && tier <= top_tier;
    }
  });
  return consistent;
}

absl::Status Board::Apply(const Row& row) {
  switch (row.table) {
    case board_rows::kSettings:
      return ApplySettings(row);
    case board_rows::kSeasons:
      return ApplySeason(row);
    case board_rows::kEntries:
      return ApplyEntry(row);
    case board_rows::kHidden:
      MarkHidden(row.key, row.value.has_value());
      return absl::OkStatus();
    case board_rows::kSizes:
      return ApplySize(row);
    case board_rows::kDenseSlices:
      row.value ? static_cast<void>(ExtendDenseIndex()) : AbandonDenseIndex();
      return absl::OkStatus();
    case board_rows::kCohorts:
      return ApplyCohort(row);
    case board_rows::kSeats:
      return ApplySeat(row);
    case board_rows::kTiers:
      return ApplyTier(row);
    case board_rows::kWindow:
    case board_rows::kWindowSlices:
      return ApplyWindow(row);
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
  if (const auto bytes = fields.Take(board_rows::kCloseTaskField)) {
    close_task = CloseTask::Decode(*bytes);
  }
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
  RowHead head = RowHead::Read(in);
  Ladder::Stored entry{.hidden = head.first != 0};
  const int tie_words = settings().columns.tie_words();
  for (int word = 0; word < tie_words; ++word) entry.key[word] = in.Fixed64();
  entry.key[tie_words] = in.Varint();
  entry.metadata = in.Rest();
  const std::optional<std::string_view> share_bytes = head.fields.Take(board_rows::kSharesField);
  if (!in.ok() || !head.fields.done()) return Malformed(row);
  if (!share_bytes) {
    PutEntry(*season, key.Rest(), entry);
    return absl::OkStatus();
  }
  const std::optional<Shares> shares = DecodeShares(*share_bytes);
  if (!shares || !settings().teams) return Malformed(row);
  PutEntry(*season, key.Rest(), entry, *shares);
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

absl::Status Board::ApplyCohort(const Row& row) {
  ByteReader key(row.key);
  Season* season = SeasonNumbered(key.Varint());
  const uint64_t number = key.Varint();
  std::optional<CohortInfo> info = CohortInfo::Decode(row.value.value_or(""));
  if (season == nullptr || !key.done() || number == 0 || number > kMaxMembersPerKey || !info ||
      !settings().league || info->tier > settings().league->top_tier()) {
    return Malformed(row);
  }
  PutCohort(*season, number, *std::move(info));
  return absl::OkStatus();
}

absl::Status Board::ApplySeat(const Row& row) {
  ByteReader key(row.key);
  Season* season = SeasonNumbered(key.Varint());
  const std::optional<Seat> seat = row.value ? Seat::Decode(*row.value) : std::nullopt;
  if (season == nullptr || !key.ok() || !settings().league || (row.value && !seat)) {
    return Malformed(row);
  }
  PutSeat(*season, key.Rest(), seat);
  return absl::OkStatus();
}

absl::Status Board::ApplyTier(const Row& row) {
  ByteReader in(row.value.value_or(""));
  const StoredTier tier{static_cast<int>(in.Varint()), in.Varint()};
  if (!past_ || (row.value && !in.done())) return Malformed(row);
  PutTier(row.key, row.value ? std::optional(tier) : std::nullopt);
  return absl::OkStatus();
}

absl::Status Board::ApplyWindow(const Row& row) {
  const std::optional<WindowSpec> spec = WindowSpec::Decode(row.value.value_or(""));
  const bool is_slice = row.table == board_rows::kWindowSlices;
  if (!spec && (row.value || is_slice)) return Malformed(row);
  is_slice ? static_cast<void>(ExtendDraft(*spec)) : ServeWindow(spec);
  return absl::OkStatus();
}

void Board::Dump(Dumper& dump) const {
  // Entries cannot be read without these, so they go in the part that replay is sure to meet first.
  dump.Once(kHeadPart, [&] {
    if (own_settings_) dump.Put(board_rows::kSettings, "", settings().Encode());
    ForEachSeason([&](const Season& season) {
      const ByteWriter key = board_rows::SeasonKey(season.number);
      if (season.info) {
        dump.Put(board_rows::kSeasons, key.view(), board_rows::SeasonRow(season).view());
      }
      dump.PutSize(board_rows::kSizes, key.view(), season.ladder.visible());
    });
    if (window() != nullptr) dump.Put(board_rows::kWindow, "", window()->spec().Encode());
  });
  dump.InOrder(kHiddenPart, hidden_marks_,
               [&](const RankedItem& item) { dump.Put(board_rows::kHidden, item.member, ""); });
  if (past_ && past_->tiers) {
    dump.ByScan(kTiersPart, *past_->tiers, [&](std::string_view member, const StoredTier& tier) {
      dump.Put(board_rows::kTiers, member, board_rows::TwoNumbers(tier.tier, tier.from).view());
    });
  }
  ForEachSeason([&](const Season& season) { DumpSeason(season, dump); });
}

void Board::DumpSeason(const Season& season, Dumper& dump) const {
  const uint64_t part = kFirstSeasonPart + kPartsPerSeason * season.number;
  const int tie_words = settings().columns.tie_words();
  for (const bool hidden : {false, true}) {
    const Ranked* entries = hidden ? season.ladder.hidden() : &season.ladder.visible();
    if (entries == nullptr) continue;
    dump.InOrder(part + hidden, *entries, [&](const RankedItem& item) {
      const Ladder::Stored entry{item.key, hidden, season.ladder.MetadataOf(item.member)};
      dump.Put(board_rows::kEntries, board_rows::MemberKey(season, item.member).view(),
               board_rows::EntryRow(entry, season.SharesOf(item.member), tie_words).view());
    });
  }
  if (season.cohorts() == nullptr) return;
  dump.ByScan(part + 2, *season.cohorts(), [&](uint64_t number, const CohortInfo& info) {
    dump.Put(board_rows::kCohorts, board_rows::TwoNumbers(season.number, number).view(),
             info.Encode());
  });
  dump.ByScan(part + 3, season.cohorts()->seats(), [&](std::string_view member, const Seat& seat) {
    dump.Put(board_rows::kSeats, board_rows::MemberKey(season, member).view(), seat.Encode());
  });
}

}  // namespace rung

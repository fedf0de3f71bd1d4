#include "storage/history/history.h"

#include <algorithm>

#include "core/base/bytes.h"

namespace rung::storage {
namespace {

constexpr Duration kKeptForFollowers = std::chrono::minutes(10);
// Past this many bases, one that lies between two close ones is left out of the list. Its moments
// are then replayed from the earlier, which is kept only a little longer for that.
constexpr size_t kManyBases = 64;
constexpr Duration kCloseInTime = std::chrono::minutes(1);
constexpr uint64_t kCloseInBytes = 1 << 20;

}  // namespace

absl::StatusOr<History> History::Decode(std::string_view bytes) {
  History history;
  ByteReader in(bytes);
  while (!in.empty()) {
    history.bases_.push_back({in.Varint(), WallTime(Duration(in.Signed())), in.Varint()});
  }
  if (!in.ok()) return absl::DataLossError("a list of checkpoints is malformed");
  return history;
}

std::string History::Encode() const {
  ByteWriter out;
  for (const Base& base : bases_) {
    out.Varint(base.checkpoint).Signed(base.time.time_since_epoch().count()).Varint(base.offset);
  }
  return out.str();
}

std::optional<HistoryReach> History::Reach(const HistoryPolicy& policy, WallTime now) const {
  if (empty() || !policy.keeps_any()) return std::nullopt;
  const WallTime earliest = std::ranges::min(bases_, {}, &Base::time).time;
  return HistoryReach{std::max(earliest, now - policy.length), bytes(), policy};
}

std::optional<History::Base> History::BaseFor(WallTime time) const {
  const auto found = std::find_if(bases_.rbegin(), bases_.rend(),
                                  [&](const Base& base) { return base.time <= time; });
  return found == bases_.rend() ? std::nullopt : std::optional(*found);
}

void History::Add(const Base& base) {
  if (bases_.size() >= kManyBases) {
    const Base& before = bases_[bases_.size() - 2];
    const bool close =
        abs(base.time - before.time) < kCloseInTime && base.offset - before.offset < kCloseInBytes;
    if (close) bases_.pop_back();
  }
  bases_.push_back(base);
}

void History::Expire(const HistoryPolicy& policy, WallTime now, bool followed,
                     uint64_t being_read) {
  const size_t least = followed && abs(now - latest().time) < kKeptForFollowers ? 2 : 1;
  if (bases_.size() <= least) return;
  const uint64_t needed =
      policy.keeps_any() ? BaseFor(now - policy.length).value_or(Base{}).checkpoint : UINT64_MAX;
  const auto too_large = [&] {
    return bytes() > policy.max_bytes && bases_[1].checkpoint <= being_read;
  };
  while (bases_.size() > least && (floor() < needed || too_large())) DropOldest();
}

void History::DropBelow(uint64_t floor) {
  while (bases_.size() > 1 && std::max<uint64_t>(this->floor(), 1) < floor) DropOldest();
}

bool History::DropOldest() {
  if (bases_.size() <= 1) return false;
  bases_.erase(bases_.begin());
  return true;
}

absl::Status NoHistory() {
  return absl::FailedPreconditionError(
      "this server keeps no history, since it runs with --in-memory or --history 0; use a backup "
      "file");
}

}  // namespace rung::storage

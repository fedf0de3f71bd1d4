#include "core/history/restore.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/base/limits.h"
#include "core/board/seasons/close_task.h"
#include "core/board/value/board.h"
#include "core/container/prefetch.h"
#include "core/history/erased_since.h"

namespace rung {
namespace {

// A restore gives up this far short of the limit, so that it is not others' writes that are
// refused.
constexpr size_t kRestoreHeadroomBytes = 2 << 20;
constexpr size_t kMostBytesPerSlice = 256 << 10;

absl::Status NotOneKey() {
  return absl::InvalidArgumentError(
      "effects must be whole rows of one key, of which only the first is its creation");
}

// Returns whether the row is one for the value itself.
absl::StatusOr<bool> Sift(Row& row, const Value& value, Staging& staging, const Erasures& erasures,
                          std::deque<std::string>& edited) {
  if (row.table == kExpiryTable) {
    staging.expiry.reset();
    if (row.value) staging.expiry.emplace(Duration(ByteReader(*row.value).Signed()));
    return false;
  }
  if (row.table >= kCreationTable) return NotOneKey();
  return SiftErased(row, value, staging, erasures, edited);
}

absl::Status LoadSlice(ByteReader& in, Value& value, Staging& staging, Keyspace& keyspace) {
  const auto bytes_left = [&] { return ByteReader(in).Rest().size(); };
  const size_t stop_at = bytes_left() - std::min(bytes_left(), kMostBytesPerSlice);
  const uint64_t enough = keyspace.work() + keyspace.slice_steps();
  absl::InlinedVector<Effect, kPrefetchWindow> window;
  std::deque<std::string> edited;
  while (bytes_left() > stop_at && keyspace.work() < enough) {
    size_t reserved = 0;
    for (size_t i = 0; i < kPrefetchWindow && !in.empty(); ++i) {
      Effect& effect = window.emplace_back();
      if (!ReadEffect(in, effect) || !effect.row) return NotOneKey();
      effect.id = value.id();
      RUNG_ASSIGN_OR_RETURN(const bool kept,
                            Sift(*effect.row, value, staging, keyspace.erasures(), edited));
      reserved += value.BytesReservedBy(*effect.row);
      if (!kept) window.pop_back();
    }
    if (reserved > 0) RUNG_RETURN_IF_ERROR(keyspace.CheckMemoryFor(reserved));
    if (const absl::Status status = keyspace.ApplyRows(window); !status.ok()) {
      return absl::InvalidArgumentError(
          absl::StrFormat("the key cannot be loaded: %s", status.message()));
    }
    window.clear();
    keyspace.CountWork(kPrefetchWindow);
    if (keyspace.memory_is_short()) break;
  }
  RUNG_RETURN_IF_ERROR(Keyspace::CheckRoom(value));
  return keyspace.CheckMemoryFor(kRestoreHeadroomBytes);
}

absl::StatusOr<RestoredKey> Publish(const RestoreKey& restore, Value& value, Keyspace& keyspace) {
  if (!value.IsConsistent()) {
    return absl::InvalidArgumentError(
        "the key cannot be loaded: some of its rows are missing; send every piece, in order");
  }
  const auto* board = value.type() == Board::kType ? static_cast<Board*>(&value) : nullptr;
  const std::string close_queue(board == nullptr ? "" : board->settings().close_queue());
  if (!close_queue.empty() && !close_queue.starts_with(restore.prefix)) {
    return absl::PermissionDeniedError(absl::StrFormat(
        "the board's close_queue is outside this token's prefix, \"%s\"", restore.prefix));
  }
  Staging staging = keyspace.staged().at(value.id());
  keyspace.Rename(value, restore.name());
  if (staging.expiry > keyspace.now().wall) keyspace.SetExpiry(value, staging.expiry);
  // The original board may have announced those seasons, and their rewards may have been paid.
  const bool paused =
      !close_queue.empty() && board->HasOverdueSeason() && PauseCloseQueue(keyspace, close_queue);
  ForgetErasedMeanwhile(value, staging, keyspace);
  value.OnRestored();
  return RestoredKey{.key = std::string(restore.name()),
                     .type = TypeName(value.type()),
                     .size = value.size(),
                     .erased_members = staging.left_out.size(),
                     .close_queue = close_queue,
                     .close_queue_paused = paused};
}

// Sets `value` if it creates one.
absl::StatusOr<RestoreKey::Result> Advance(const RestoreKey& restore, Value*& value,
                                           Keyspace& keyspace) {
  if (keyspace.FindAny(restore.name()) != nullptr) {
    return absl::AlreadyExistsError(
        absl::StrFormat("\"%s\" exists, and a restore never overwrites; restore under another "
                        "name, or delete it first",
                        restore.name()));
  }
  ByteReader in(restore.effects);
  if (value == nullptr) {
    if (in.empty() && !restore.last) return RestoreKey::Result{};
    const std::optional<Effect> first = ReadEffect(in);
    if (!first || !first->row || first->row->table != kCreationTable) return NotOneKey();
    const auto type = static_cast<ValueType>(ByteReader(first->row->value.value_or("\xff")).Byte());
    value = keyspace.CreateStaged(type, {.key = std::string(restore.key),
                                         .destination = std::string(restore.name()),
                                         .moment = restore.moment});
    if (value == nullptr) return NotOneKey();
  }
  RestoreKey::Result result{.staged = value->id()};
  if (restore.publishes()) {
    RUNG_ASSIGN_OR_RETURN(result.restored, Publish(restore, *value, keyspace));
  } else {
    RUNG_RETURN_IF_ERROR(LoadSlice(in, *value, keyspace.staged().at(value->id()), keyspace));
    result.bytes_taken = restore.effects.size() - in.Rest().size();
  }
  return result;
}

}  // namespace

absl::StatusOr<RestoreKey::Result> RestoreKey::Run(Keyspace& keyspace) const {
  Value* value = keyspace.FindStaged(staged, name());
  if (cancel) {
    if (value != nullptr) keyspace.Drop(*value);
    return Result{};
  }
  if (value == nullptr && staged != kRootId) {
    return absl::AbortedError(
        "the restore was dropped by a pause, a restart, a failover or a flush; start it again");
  }
  absl::StatusOr<Result> result = Advance(*this, value, keyspace);
  if (!result.ok() && value != nullptr) keyspace.Drop(*value);
  return result;
}

std::string RestoreKey::audit_detail() const {
  if (name() == key) return "as of " + FormatMoment(moment);
  return absl::StrFormat("%s as of %s", key, FormatMoment(moment));
}

}  // namespace rung

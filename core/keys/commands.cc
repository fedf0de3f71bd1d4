#include "core/keys/commands.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/board/value/board.h"
#include "core/keys/glob.h"
#include "core/keys/result_memory.h"

namespace rung {
namespace {

// The last year that a Protobuf Timestamp can hold.
constexpr WallTime kExpiryLimit = std::chrono::sys_days(std::chrono::year(10'000) / 1 / 1);
constexpr WallTime kNeverExpires = WallTime::max();
constexpr size_t kShortNameBytes = 32;

KeyDescription DescriptionOf(const Value& value, const Keyspace& keyspace) {
  KeyDescription description{value.type(), value.encoding(), value.size(), value.bytes()};
  if (const std::optional<WallTime> time = keyspace.ExpiryOf(value)) {
    description.expiry = {*time, *time - keyspace.now().wall};
  }
  return description;
}

absl::Status CheckDeletable(const Value* value) {
  const bool is_board = value != nullptr && value->type() == Board::kType;
  return is_board ? static_cast<const Board*>(value)->CheckDeletable() : absl::OkStatus();
}

absl::StatusOr<WallTime> ExpiryTime(const ExpireKey& command, WallTime now) {
  if (std::holds_alternative<ExpireKey::Never>(command.expiry)) return kNeverExpires;
  const Duration* ttl = std::get_if<Duration>(&command.expiry);
  const WallTime time =
      ttl ? now + std::min(*ttl, kExpiryLimit - now) : std::get<WallTime>(command.expiry);
  if (time < kExpiryLimit) return time;
  return absl::OutOfRangeError("invalid expire time: it is after the year 9999; check its unit");
}

}  // namespace

absl::Status ClearDestination(Keyspace& keyspace, std::string_view key, ValueType incoming) {
  Value* value = keyspace.FindAny(key);
  if (value == nullptr) return absl::OkStatus();
  const bool only_members =
      value->type() == ValueType::kSet || value->type() == ValueType::kSortedSet;
  if (!only_members && value->type() != incoming) return WrongType(*value, TypeName(incoming));
  RUNG_RETURN_IF_ERROR(CheckDeletable(value));
  keyspace.Drop(*value);
  return absl::OkStatus();
}

absl::StatusOr<DescribeKey::Result> DescribeKey::Run(Keyspace& keyspace) const {
  const Value* value = keyspace.FindAny(key);
  return value ? Result(DescriptionOf(*value, keyspace)) : Result();
}

absl::StatusOr<ScanKeys::Result> ScanKeys::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckBytes("pattern", pattern.size(), kMaxGlobBytes));
  Result result;
  std::vector<std::string> names;
  ReplyMemory memory(keyspace);
  size_t bytes = 0;
  size_t seen = 0;
  result.cursor = keyspace.ScanNames(cursor, [&](std::string_view name) {
    if (name.starts_with(prefix) && GlobMatches(pattern, name)) {
      bytes += sizeof(Key) + names.emplace_back(name).size();
    }
    return ++seen < count && memory.Allows(bytes);
  });
  keyspace.CountWork(seen);
  RUNG_RETURN_IF_ERROR(memory.status());
  result.keys.reserve(names.size());
  for (std::string& name : names) {
    const Value* value = keyspace.FindAny(name);
    if (value == nullptr || (type && value->type() != *type)) continue;
    result.keys.push_back({std::move(name), DescriptionOf(*value, keyspace)});
  }
  return result;
}

absl::StatusOr<size_t> CountKeys::Run(Keyspace& keyspace) const {
  size_t found = 0;
  for (const std::string_view key : keys) found += keyspace.FindAny(key) != nullptr;
  return found;
}

absl::StatusOr<size_t> DeleteKeys::Run(Keyspace& keyspace) const {
  for (const std::string_view key : keys) {
    RUNG_RETURN_IF_ERROR(CheckDeletable(keyspace.FindAny(key)));
  }
  size_t deleted = 0;
  for (const std::string_view key : keys) {
    if (Value* value = keyspace.FindAny(key)) {
      keyspace.Drop(*value);
      ++deleted;
    }
  }
  return deleted;
}

absl::StatusOr<size_t> DeleteAllKeys::Run(Keyspace& keyspace) const {
  const size_t deleted = keyspace.size();
  keyspace.DropAll();
  return deleted;
}

absl::StatusOr<bool> ExpireKey::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(condition.Check());
  RUNG_ASSIGN_OR_RETURN(const WallTime time, ExpiryTime(*this, keyspace.now().wall));
  Value* value = keyspace.FindAny(key);
  if (value == nullptr) return false;

  const std::optional<WallTime> old = keyspace.ExpiryOf(*value);
  if (!condition.AllowsPresence(old.has_value()) ||
      !condition.AllowsChange(old.value_or(kNeverExpires), time)) {
    return false;
  }
  if (time == kNeverExpires) {
    if (old) keyspace.SetExpiry(*value, std::nullopt);
    return old.has_value();
  }
  if (time <= keyspace.now().wall) {
    RUNG_RETURN_IF_ERROR(CheckDeletable(value));
    keyspace.Drop(*value);
  } else {
    // A first expiry takes memory, but is a way to free more.
    if (!old) RUNG_RETURN_IF_ERROR(keyspace.CheckOverdraft());
    keyspace.SetExpiry(*value, time);
  }
  return true;
}

absl::StatusOr<bool> RenameKey::Run(Keyspace& keyspace) const {
  Value* value = keyspace.FindAny(key);
  if (value == nullptr) return absl::NotFoundError(absl::StrFormat("no such key: \"%s\"", key));
  if (value->type() == ValueType::kQueue) {
    return absl::FailedPreconditionError(absl::StrFormat(
        "\"%s\" is a queue, which cannot be renamed: its workers' tokens hold its name", key));
  }
  if (!replace && keyspace.FindAny(destination) != nullptr) return false;
  if (destination == key) return true;
  // A long name can take more memory than the rest of a small key.
  const size_t free_name_bytes = std::max({kShortNameBytes, key.size(), value->bytes() / 8});
  if (destination.size() > free_name_bytes && keyspace.memory_is_short()) {
    RUNG_RETURN_IF_ERROR(keyspace.CheckMemoryFor(destination.size()));
  }
  RUNG_RETURN_IF_ERROR(ClearDestination(keyspace, destination, value->type()));
  keyspace.Rename(*value, destination);
  if (value->type() == Board::kType) static_cast<Board*>(value)->OnRenamed(key);
  return true;
}

}  // namespace rung

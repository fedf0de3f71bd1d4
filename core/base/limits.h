// The limits that hold across types, and the errors for passing them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/time.h"

namespace rung {

inline constexpr size_t kMaxKeyBytes = 512;
inline constexpr size_t kMaxMemberBytes = 64 << 10;
inline constexpr size_t kMaxPayloadBytes = 1 << 20;
inline constexpr size_t kMaxRequestBytes = 4 << 20;
inline constexpr size_t kMaxRequestIdBytes = 256;
inline constexpr size_t kMaxBatchOperations = 10'000;
// In steps of Keyspace::work: a batch then holds the lock for a few tens of milliseconds.
inline constexpr size_t kMaxBatchWork = 100'000;
inline constexpr size_t kMaxPageEntries = 1'000;
inline constexpr size_t kMaxMembersPerKey = 250'000'000;
// What the items of one reply may take. gRPC clients refuse a message over 4 MiB by default.
inline constexpr size_t kReplyBudgetBytes = 3 << 20;

// "300 bytes", "64 KiB", "2.1 MiB"
std::string FormatBytes(uint64_t bytes);
// "2025-01-01T09:30:00.000250Z"
std::string FormatMoment(WallTime time);

// Each of these fails with InvalidArgument, naming `field` and the limit.
absl::Status CheckBytes(std::string_view field, size_t bytes, size_t limit);
absl::Status CheckCount(std::string_view field, size_t count, size_t limit);
absl::Status CheckNotNegative(std::string_view field, int64_t value);
absl::Status CheckKey(std::string_view field, std::string_view key);

// Zero means `fallback`, and a size past kMaxPageEntries is clamped.
absl::StatusOr<size_t> PageSize(std::string_view field, int64_t requested, size_t fallback);

}  // namespace rung

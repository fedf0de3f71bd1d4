#include "core/base/limits.h"

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "absl/time/time.h"

namespace rung {

std::string FormatBytes(uint64_t bytes) {
  if (bytes < 1024) return absl::StrFormat("%d bytes", bytes);
  const char* unit = "KMGTPE";
  double size = static_cast<double>(bytes) / 1024;
  for (; size >= 1024; size /= 1024) ++unit;
  // Rounded up, so that a size just past a limit does not read as equal to it.
  return absl::StrFormat("%g %ciB", std::ceil(size * 10) / 10, *unit);
}

std::string FormatMoment(WallTime time) {
  const absl::Time moment = absl::FromUnixMicros(time.time_since_epoch().count());
  return absl::FormatTime("%E4Y-%m-%dT%H:%M:%E6SZ", moment, absl::UTCTimeZone());
}

absl::Status CheckBytes(std::string_view field, size_t bytes, size_t limit) {
  if (bytes <= limit) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("%s is %s; the limit is %s", field, FormatBytes(bytes), FormatBytes(limit)));
}

absl::Status CheckCount(std::string_view field, size_t count, size_t limit) {
  if (count <= limit) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("%s has %d items; the limit is %d", field, count, limit));
}

absl::Status CheckNotNegative(std::string_view field, int64_t value) {
  if (value >= 0) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat("%s is %d; give 0 or more", field, value));
}

absl::Status CheckKey(std::string_view field, std::string_view key) {
  if (key.empty()) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s is empty; give a name of 1 to %d bytes", field, kMaxKeyBytes));
  }
  if (key.size() <= kMaxKeyBytes && !utf8::is_valid(key.begin(), key.end())) {
    return absl::InvalidArgumentError(absl::StrFormat("%s is not valid UTF-8", field));
  }
  return CheckBytes(field, key.size(), kMaxKeyBytes);
}

absl::StatusOr<size_t> PageSize(std::string_view field, int64_t requested, size_t fallback) {
  if (requested < 0) {
    return absl::InvalidArgumentError(absl::StrFormat("%s is %d; give 1 to %d, or 0 for %d", field,
                                                      requested, kMaxPageEntries, fallback));
  }
  return requested == 0 ? fallback : std::min<size_t>(requested, kMaxPageEntries);
}

}  // namespace rung

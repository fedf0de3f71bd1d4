// Conversions that every adapter needs. `field` names the source in errors.
#pragma once

#include <google/protobuf/arena.h>
#include <google/protobuf/duration.pb.h>
#include <google/protobuf/repeated_ptr_field.h>
#include <google/protobuf/timestamp.pb.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "absl/status/statusor.h"
#include "core/base/time.h"
#include "rung/v1/error.pb.h"

namespace rung::service {

// Both round up to a microsecond, so that nothing happens early. A value that Protobuf itself does
// not allow is InvalidArgument for its nanos, and OutOfRange for its seconds.
absl::StatusOr<Duration> ToDuration(std::string_view field, const google::protobuf::Duration& span);
absl::StatusOr<WallTime> ToWallTime(std::string_view field,
                                    const google::protobuf::Timestamp& time);

void SetDuration(Duration span, google::protobuf::Duration& out);
void SetTimestamp(WallTime time, google::protobuf::Timestamp& out);
void SetError(const absl::Status& status, v1::Error& out);

// Converts each item of a repeated field, into an array that lasts as long as the arena.
template <typename Items, typename Convert>
auto ArrayOf(const Items& items, google::protobuf::Arena& arena, Convert convert) {
  using T = decltype(convert(items[0]));
  static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= 8);
  T* array = static_cast<T*>(arena.AllocateAligned(items.size() * sizeof(T)));
  for (int i = 0; i < items.size(); ++i) std::construct_at(array + i, convert(items[i]));
  return std::span<const T>(array, items.size());
}

inline std::span<const std::string_view> Views(
    const google::protobuf::RepeatedPtrField<std::string>& strings,
    google::protobuf::Arena& arena) {
  return ArrayOf(strings, arena, [](const std::string& text) { return std::string_view(text); });
}

}  // namespace rung::service

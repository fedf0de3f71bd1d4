#include "core/queue/policy/settings.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/base/status.h"
#include "core/keyspace/row_fields.h"
#include "core/queue/policy/limits.h"

namespace rung {
namespace {

enum SettingTag : uint8_t { kGroupLimitTag = 1, kOrderedTag = 2, kDropExpiredTag = 3 };

absl::Status CheckNumber(std::string_view field, double value, double least, double most) {
  if (value >= least && value <= most) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("%s is %.10g; it must be from %.10g to %.10g", field, value, least, most));
}

}  // namespace

absl::Status QueueSettings::Check() const {
  constexpr double kMaxCount = std::numeric_limits<int32_t>::max();
  RUNG_RETURN_IF_ERROR(CheckLease(lease));
  RUNG_RETURN_IF_ERROR(CheckNumber("max_attempts", max_attempts, 1, kMaxCount));
  RUNG_RETURN_IF_ERROR(CheckSpan("min_backoff", min_backoff, {}, kMaxDelay));
  RUNG_RETURN_IF_ERROR(CheckSpan("max_backoff", max_backoff, min_backoff, kMaxDelay));
  RUNG_RETURN_IF_ERROR(CheckNumber("jitter", jitter, 0, 1));
  if (rate_limit != 0) RUNG_RETURN_IF_ERROR(CheckNumber("rate_limit", rate_limit, 1e-5, 1e6));
  RUNG_RETURN_IF_ERROR(CheckNumber("rate_burst", rate_burst, 1, 10'000));
  RUNG_RETURN_IF_ERROR(CheckNumber("max_in_flight", max_in_flight, 0, kMaxCount));
  RUNG_RETURN_IF_ERROR(CheckNumber("group_max_in_flight", group_max_in_flight, 0, kMaxCount));
  return CheckSpan("dedupe_window", dedupe_window, {}, kMaxDelay);
}

Duration QueueSettings::Backoff(int32_t attempts, std::mt19937_64& random) const {
  // Doubling a double ends at infinity rather than wrapping, so the cap holds for any attempt.
  const double doubled = std::ldexp(min_backoff.count(), std::max(attempts - 1, 0));
  const double capped = std::min<double>(doubled, max_backoff.count());
  const double share = jitter * std::generate_canonical<double, 53>(random);
  return Duration(std::llround(capped * (1 - share)));
}

std::string QueueSettings::Encode() const {
  FieldWriter fields;
  if (group_max_in_flight != 0) fields.AddNumber(kGroupLimitTag, group_max_in_flight);
  if (ordered) fields.Add(kOrderedTag, "");
  if (drop_expired) fields.Add(kDropExpiredTag, "");
  return ByteWriter()
      .Varint(lease.count())
      .Varint(max_attempts)
      .Varint(min_backoff.count())
      .Varint(max_backoff.count())
      .Fixed64(std::bit_cast<uint64_t>(jitter))
      .Fixed64(std::bit_cast<uint64_t>(rate_limit))
      .Varint(rate_burst)
      .Varint(max_in_flight)
      .Varint(dedupe_window.count())
      .Raw(fields.view())
      .str();
}

std::optional<QueueSettings> QueueSettings::Decode(std::string_view row) {
  ByteReader in(row);
  QueueSettings settings{.lease = Duration(in.Varint()),
                         .max_attempts = static_cast<int32_t>(in.Varint()),
                         .min_backoff = Duration(in.Varint()),
                         .max_backoff = Duration(in.Varint()),
                         .jitter = std::bit_cast<double>(in.Fixed64()),
                         .rate_limit = std::bit_cast<double>(in.Fixed64()),
                         .rate_burst = static_cast<int32_t>(in.Varint()),
                         .max_in_flight = static_cast<int32_t>(in.Varint()),
                         .dedupe_window = Duration(in.Varint())};
  FieldReader fields(in.Rest());
  settings.group_max_in_flight =
      static_cast<int32_t>(fields.TakeNumber(kGroupLimitTag).value_or(0));
  settings.ordered = fields.Take(kOrderedTag).has_value();
  settings.drop_expired = fields.Take(kDropExpiredTag).has_value();
  return in.ok() && fields.done() ? std::optional(settings) : std::nullopt;
}

QueueSettings QueueSettingsChange::AppliedTo(const QueueSettings& old) const {
  return {.lease = lease.value_or(old.lease),
          .max_attempts = max_attempts.value_or(old.max_attempts),
          .min_backoff = min_backoff.value_or(old.min_backoff),
          .max_backoff = max_backoff.value_or(old.max_backoff),
          .jitter = jitter.value_or(old.jitter),
          .rate_limit = rate_limit.value_or(old.rate_limit),
          .rate_burst = rate_burst.value_or(old.rate_burst),
          .max_in_flight = max_in_flight.value_or(old.max_in_flight),
          .dedupe_window = dedupe_window.value_or(old.dedupe_window),
          .group_max_in_flight = group_max_in_flight.value_or(old.group_max_in_flight),
          .ordered = ordered.value_or(old.ordered),
          .drop_expired = drop_expired.value_or(old.drop_expired)};
}

}  // namespace rung

#include "storage/log/envelope.h"

#include <xxhash.h>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"

namespace rung::storage {

std::string Seal(std::string_view header, std::string_view payload) {
  std::string sealed;
  sealed.reserve(kEnvelopeBytes + header.size() + payload.size());
  sealed.append(1, kFormatVersion).append(header).append(payload);
  sealed.append(ByteWriter().Fixed64(XXH3_64bits(sealed.data(), sealed.size())).view());
  return sealed;
}

absl::StatusOr<std::string_view> Unseal(std::string_view sealed) {
  if (sealed.size() < kEnvelopeBytes) return absl::DataLossError("is cut short");
  const std::string_view covered = sealed.substr(0, sealed.size() - sizeof(uint64_t));
  if (ByteReader(sealed.substr(covered.size())).Fixed64() !=
      XXH3_64bits(covered.data(), covered.size())) {
    return absl::DataLossError("fails its checksum");
  }
  if (const uint8_t version = FormatOf(sealed); version > kFormatVersion) {
    return absl::FailedPreconditionError(
        absl::StrFormat("is in format %d, and this rungd reads up to format %d; run a newer rungd",
                        version, kFormatVersion));
  }
  return covered.substr(1);
}

absl::Status About(std::string_view subject, const absl::Status& error) {
  return {error.code(), absl::StrFormat("%s %s", subject, error.message())};
}

}  // namespace rung::storage

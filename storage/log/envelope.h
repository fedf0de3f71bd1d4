// What everything that Rung stores is wrapped in: the format version, a body, and a checksum.
//
// Later formats keep this wrapping, so an older server can tell a newer format from damage.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace rung::storage {

// Every earlier format is read too.
inline constexpr uint8_t kFormatVersion = 2;

// The version byte and the checksum.
inline constexpr size_t kEnvelopeBytes = 1 + sizeof(uint64_t);

// Wraps the concatenation of `header` and `payload`.
std::string Seal(std::string_view header, std::string_view payload = {});

// The body, as a view of `sealed`. DataLoss if it is damaged, FailedPrecondition if it is in a
// newer format. The message continues a sentence whose subject is the thing that was read.
absl::StatusOr<std::string_view> Unseal(std::string_view sealed);

// The format version of an envelope, which must not be empty.
inline uint8_t FormatOf(std::string_view sealed) { return sealed.front(); }

// Puts `subject` before the message of `error`.
absl::Status About(std::string_view subject, const absl::Status& error);

}  // namespace rung::storage

#include "core/base/page_token.h"

#include <xxhash.h>

#include "absl/strings/escaping.h"
#include "core/base/bytes.h"

namespace rung {
namespace {

// The same in every process, so that a token outlives a restart or a failover.
uint64_t StableHash(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace

void Listing::Add(std::string_view argument) { identity_ = StableHash(argument, identity_); }

void Listing::Add(uint64_t argument) { Add(ByteWriter().Fixed64(argument).view()); }

std::string Listing::TokenFor(std::string_view position) const {
  ByteWriter token;
  token.Fixed64(StableHash(position, identity_)).Raw(position);
  return absl::WebSafeBase64Escape({token.view().data(), token.view().size()});
}

absl::StatusOr<std::string> Listing::PositionOf(std::string_view token) const {
  if (token.empty()) return std::string();
  std::string bytes;
  if (!absl::WebSafeBase64Unescape({token.data(), token.size()}, &bytes)) return ForeignPageToken();
  ByteReader in(bytes);
  const uint64_t seal = in.Fixed64();
  const std::string_view position = in.Rest();
  if (!in.ok() || seal != StableHash(position, identity_)) return ForeignPageToken();
  return std::string(position);
}

absl::Status ForeignPageToken() {
  return absl::InvalidArgumentError(
      "page_token is not from this listing; pass a next_page_token unchanged, with the same "
      "arguments, or none to start");
}

}  // namespace rung

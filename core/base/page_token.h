// A page token is a position in a listing, sealed so that no other listing accepts it.
//
//   const Listing listing("ListSeasons", board);
//   RUNG_ASSIGN_OR_RETURN(const std::string position, listing.PositionOf(page_token));
//   page.next_page_token = listing.TokenFor(next_position);
//
// The seal catches mistakes, not forgeries: a position is still unchecked input.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace rung {

class Listing {
 public:
  // `arguments` are the strings and numbers that decide what is listed: not the page size.
  template <typename... Arguments>
  explicit Listing(std::string_view name, const Arguments&... arguments) {
    Add(name);
    (Add(arguments), ...);
  }

  // For arguments that come as a list.
  void Add(std::string_view argument);
  void Add(uint64_t argument);

  // Never empty, and safe in a URL.
  std::string TokenFor(std::string_view position) const;
  // Empty for an empty token, which asks for the first page.
  absl::StatusOr<std::string> PositionOf(std::string_view token) const;

 private:
  uint64_t identity_ = 0;
};

// The error for another listing's token, and for a position that cannot be read.
absl::Status ForeignPageToken();

}  // namespace rung

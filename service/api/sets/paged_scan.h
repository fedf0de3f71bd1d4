// Scans as gRPC offers them: with a page token in place of Redis's cursor.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "core/base/page_token.h"
#include "service/api/method_table.h"

namespace rung::service {

// A cursor means nothing under another hash seed, so a token from before a restart is refused.
std::string CursorToken(const Listing& listing, uint64_t cursor);
absl::StatusOr<uint64_t> ToCursor(const Listing& listing, std::string_view token);
// For a method that pages by cursor: the next page must come from the same node as the last.
inline void KeepOnLeader(Method& method) { method.needs = Authority::kLeader; }

// `Scan` is a command that has a `cursor`, as does its result.
template <typename Scan>
struct PagedScan : Scan {
  struct Result : Scan::Result {
    std::string next_page_token;
  };

  static absl::StatusOr<PagedScan> From(Scan scan, const Listing& listing, std::string_view token) {
    RUNG_ASSIGN_OR_RETURN(scan.cursor, ToCursor(listing, token));
    return PagedScan{scan, listing};
  }

  absl::StatusOr<Result> Run(Keyspace& keyspace) const {
    RUNG_ASSIGN_OR_RETURN(typename Scan::Result page, Scan::Run(keyspace));
    std::string token = CursorToken(listing, page.cursor);
    return Result{std::move(page), std::move(token)};
  }

  Listing listing;
};

}  // namespace rung::service

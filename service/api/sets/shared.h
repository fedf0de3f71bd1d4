// What the adapters of the set, sorted-set and key services have in common. Where two services have
// the same call, its messages have the same field names, and one template converts both.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "core/keys/condition.h"
#include "core/members/combine.h"
#include "core/members/commands.h"
#include "rung/v1/condition.pb.h"
#include "rung/v1/sorted_set_types.pb.h"
#include "service/api/convert.h"
#include "service/api/enums.h"
#include "service/api/method_table.h"
#include "service/api/sets/paged_scan.h"

namespace rung::service {

// An answer can be longer than its question, and the reply has to fit.
inline constexpr size_t kMaxMemberLookups = 100'000;

inline Condition ToCondition(const v1::Condition& in) {
  return {in.if_absent(), in.if_present(), in.if_greater(), in.if_less()};
}

inline std::string_view ToPattern(std::string_view pattern) {
  return pattern.empty() ? "*" : pattern;
}

inline std::optional<std::string_view> ToDestination(std::string_view key) {
  return key.empty() ? std::nullopt : std::optional(key);
}

template <typename Request>
absl::StatusOr<size_t> PageSizeOf(const Request& request) {
  return PageSize("page_size", request.page_size(), kMaxPageEntries);
}

// How many members to pop or pick.
template <typename Request>
int64_t CountOf(const Request& request) {
  return request.has_count() ? std::min<int64_t>(request.count(), kMaxPageEntries) : 1;
}

inline void SetMember(const ScoredMember& item, std::string& out) { out = item.member; }
inline void SetMember(const ScoredMember& item, v1::ScoredMember& out) {
  out.set_member(item.member.data(), item.member.size());
  out.set_score(item.score);
}

inline constexpr auto kEncodeMembers = [](const MemberList& members, auto& response) {
  response.mutable_members()->Reserve(static_cast<int>(members.size()));
  for (const ScoredMember item : members) SetMember(item, *response.add_members());
};

inline constexpr auto kEncodePage = [](const MemberPage& page, auto& response) {
  kEncodeMembers(page.members, response);
  response.set_count(page.count);
  response.set_next_page_token(page.next_page_token);
};

inline constexpr auto kEncodeScan = [](const auto& page, auto& response) {
  kEncodeMembers(page.members, response);
  response.set_next_page_token(page.next_page_token);
};

inline constexpr auto kEncodeCount = [](size_t count, auto& response) {
  response.set_count(count);
};
inline constexpr auto kEncodeRemoved = [](size_t count, auto& response) {
  response.set_removed(count);
};

template <typename T>
inline constexpr auto kDecodeCard =
    [](const auto& request) { return CountMembers<T>{request.key()}; };

template <typename T>
inline constexpr auto kDecodeRemove = [](const auto& request, Arena& arena) {
  return RemoveMembers<T>{request.key(), Views(request.members(), arena)};
};

template <typename T>
inline constexpr auto kDecodeRandom = [](const auto& request) {
  return PickMembers<T>{request.key(), CountOf(request), request.allow_repeats()};
};

template <typename T>
inline constexpr auto kDecodeFind =
    [](const auto& request, Arena& arena) -> absl::StatusOr<FindMembers<T>> {
  RUNG_RETURN_IF_ERROR(CheckCount("members", request.members_size(), kMaxMemberLookups));
  return FindMembers<T>{request.key(), Views(request.members(), arena)};
};

template <typename T>
inline constexpr auto kDecodeScan =
    [](const auto& request) -> absl::StatusOr<PagedScan<ScanMembers<T>>> {
  ScanMembers<T> scan{.key = request.key(), .pattern = ToPattern(request.pattern())};
  RUNG_ASSIGN_OR_RETURN(scan.page_size, PageSizeOf(request));
  const Listing listing("ScanMembers", TypeName(T::kType), scan.key, scan.pattern);
  return PagedScan<ScanMembers<T>>::From(scan, listing, request.page_token());
};

template <typename T, Combination kCombination>
inline constexpr auto kDecodeCombine =
    [](const auto& request, Arena& arena) -> absl::StatusOr<Combine<T>> {
  Combine<T> combine{.combination = kCombination,
                     .keys = Views(request.keys(), arena),
                     .destination = ToDestination(request.destination()),
                     .page_token = request.page_token()};
  RUNG_ASSIGN_OR_RETURN(combine.page_size, PageSizeOf(request));
  if constexpr (requires { request.weights(); }) {
    combine.weights = request.weights();
    RUNG_ASSIGN_OR_RETURN(combine.aggregate,
                          ToEnum("aggregate", request.aggregate(), Aggregate::kCount));
  }
  if constexpr (requires { request.count_only(); }) {
    combine.count_only = request.count_only();
    combine.count_limit = request.count_limit();
  }
  return combine;
};

}  // namespace rung::service

#include "core/history/erased_since.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "core/board/league/standings.h"
#include "core/board/moderation/standings_eraser.h"
#include "core/container/string_table.h"
#include "core/queue/tasks/queue.h"

namespace rung {
namespace {

std::vector<Erasure> ErasuresSince(const Staging& staging, std::string_view member,
                                   const Erasures& erasures) {
  std::vector<Erasure> since = erasures.Of(member);
  std::erase_if(since, [&](const Erasure& erasure) { return erasure.time < staging.moment; });
  return since;
}

bool WasErasedFrom(const Value& value, const Staging& staging, std::string_view member,
                   const Erasures& erasures) {
  return std::ranges::any_of(ErasuresSince(staging, member, erasures), [&](const Erasure& erasure) {
    return (erasure.include_sets || value.type() == ValueType::kBoard) &&
           (staging.key.starts_with(erasure.prefix) ||
            staging.destination.starts_with(erasure.prefix));
  });
}

std::string WithoutErased(std::string payload, Staging& staging, const Erasures& erasures) {
  for (const std::string& member : MembersInStandings(payload)) {
    for (const Erasure& erasure : ErasuresSince(staging, member, erasures)) {
      if (auto rest = StandingsEditor(member, erasure.prefix).WithoutMember(payload)) {
        payload = *std::move(rest);
        staging.left_out.insert(HashOf(member));
      }
    }
  }
  return payload;
}

void EraseFromStandings(std::string_view member, const Staging& staging, Keyspace& keyspace) {
  for (const Erasure& erasure : ErasuresSince(staging, member, keyspace.erasures())) {
    StandingsEraser eraser;
    eraser.Add(staging.destination);
    while (eraser.queues_left() > 0) eraser.EraseSome(keyspace, member, erasure.prefix);
  }
}

}  // namespace

bool SiftErased(Row& row, const Value& value, Staging& staging, const Erasures& erasures,
                std::deque<std::string>& edited) {
  if (erasures.latest() < staging.moment) return true;
  if (value.type() == Queue::kType && Queue::HoldsPayload(row)) {
    row.value = edited.emplace_back(WithoutErased(std::string(*row.value), staging, erasures));
    return true;
  }
  const std::optional<std::string_view> member = value.MemberOf(row);
  if (!member || !WasErasedFrom(value, staging, *member, erasures)) return true;
  staging.left_out.insert(HashOf(*member));
  return false;
}

void ForgetErasedMeanwhile(Value& value, Staging& staging, Keyspace& keyspace) {
  const std::set members(staging.erased_meanwhile.begin(), staging.erased_meanwhile.end());
  for (const std::string& member : members) {
    if (value.type() == Queue::kType) {
      EraseFromStandings(member, staging, keyspace);
    } else if (WasErasedFrom(value, staging, member, keyspace.erasures()) &&
               value.ForgetMember(member)) {
      staging.left_out.insert(HashOf(member));
    }
  }
}

}  // namespace rung

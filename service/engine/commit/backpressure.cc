#include "service/engine/commit/backpressure.h"

#include <algorithm>
#include <cassert>
#include <string_view>

#include "core/container/string_table.h"

namespace rung::service {

bool Backpressure::MustHold(const Request& request, bool disk_behind) const {
  if (request.needs == Authority::kNone || (held_.empty() && !disk_behind)) return false;
  return writes_to_any_key_ > 0 ||
         !request.OnlyReads([&](std::string_view key) { return !mentions_.contains(HashOf(key)); });
}

void Backpressure::Hold(Request& request) {
  held_.push_back(&request);
  CountKeys(request, 1);
}

Request& Backpressure::TakeOldest() {
  assert(!held_.empty());
  Request& request = *held_.front();
  held_.pop_front();
  CountKeys(request, -1);
  return request;
}

bool Backpressure::RemoveIfItWaits(Request& request) {
  const auto found = std::ranges::find(held_, &request);
  if (found == held_.end() || request.wait == Duration::zero()) return false;
  held_.erase(found);
  CountKeys(request, -1);
  return true;
}

void Backpressure::CountKeys(const Request& request, int sign) {
  for (const Operation* operation : request.operations) {
    const bool names_keys = operation->VisitKeys([&](std::string_view key) {
      const auto mentions = mentions_.try_emplace(HashOf(key)).first;
      mentions->second += sign;
      if (mentions->second == 0) mentions_.erase(mentions);
    });
    if (!names_keys && operation->info().role != Role::kRead) writes_to_any_key_ += sign;
  }
  if (held_.empty()) mentions_ = {};
}

}  // namespace rung::service

#include "service/engine/waiters.h"

#include <utility>

namespace rung::service {

void Waiters::Park(Request& request, SteadyTime deadline) {
  const Operation& operation = *request.operations.front();
  Parked& parked = parked_[&request];
  parked = {++last_ticket_, deadline, operation.taker() ? kTakers : kObservers};
  by_deadline_[{deadline, parked.ticket}] = &request;
  operation.VisitKeys([&](std::string_view key) {
    if (by_key_[key].requests[parked.line].emplace(parked.ticket, &request).second) {
      parked.keys.emplace_back(key);
    }
  });
}

bool Waiters::Unpark(Request& request) {
  const auto node = parked_.extract(&request);
  if (node.empty()) return false;
  const Parked& parked = node.mapped();
  by_deadline_.erase({parked.deadline, parked.ticket});
  for (const std::string& key : parked.keys) {
    auto& lines = by_key_.Find(key)->requests;
    lines[parked.line].erase(parked.ticket);
    if (lines[kTakers].empty() && lines[kObservers].empty()) by_key_.Erase(key);
  }
  return true;
}

std::vector<Request*> Waiters::All() const {
  std::vector<Request*> all;
  all.reserve(size());
  for (const auto& [when, request] : by_deadline_) all.push_back(request);
  return all;
}

void Waiters::Signal(std::string_view key) {
  if (by_key_.empty()) return;
  Lines* lines = by_key_.Find(key);
  if (lines != nullptr && !std::exchange(lines->signalled, true)) signalled_.emplace_back(key);
}

void Waiters::SignalAll() {
  for (size_t i = 0; i < by_key_.size(); ++i) Signal(by_key_.key(by_key_.HandleAt(i)));
}

std::optional<std::string> Waiters::TakeSignalledKey() {
  if (signalled_.empty()) return std::nullopt;
  std::string key = std::move(signalled_.front());
  signalled_.pop_front();
  if (Lines* lines = by_key_.Find(key)) lines->signalled = false;
  return key;
}

Request* Waiters::Next(std::string_view key, Line line, Ticket& ticket) const {
  const Lines* lines = by_key_.Find(key);
  if (lines == nullptr) return nullptr;
  const auto next = lines->requests[line].upper_bound(ticket);
  if (next == lines->requests[line].end()) return nullptr;
  ticket = next->first;
  return next->second;
}

SteadyTime Waiters::earliest_deadline() const {
  return by_deadline_.empty() ? SteadyTime::max() : by_deadline_.begin()->first.first;
}

}  // namespace rung::service

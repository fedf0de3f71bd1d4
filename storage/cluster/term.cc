#include "storage/cluster/term.h"

#include <cassert>

namespace rung::storage {

absl::Status Term::Resign() {
  return log_.Acquire({.head = committed_.sequence, .epoch = epoch_}, /*node=*/"").status();
}

absl::Status Term::Append(uint64_t epoch, uint64_t sequence, std::string_view record) {
  assert(epoch == epoch_ && sequence == committed_.sequence + 1);
  // From the first attempt, since that may be the one that followers saw.
  const SteadyTime lease_end = clock_() + kLease;
  absl::Status status = log_.Append(epoch, sequence, record);
  const auto unknown = [&] { return !status.ok() && !IsFenced(status); };
  // Clients need not hear of a connection that was only cut.
  if (unknown() && clock_() < lease_end) status = log_.Append(epoch, sequence, record);
  while (unknown() && listener_.OnStalled(status)) status = log_.Append(epoch, sequence, record);
  if (!status.ok()) return status;
  committed_ = MarkOf(sequence, record);
  listener_.OnCommitted(sequence, lease_end);
  return status;
}

}  // namespace rung::storage

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "core/queue/lineup/task_index.h"

namespace rung {

// Several indexes, read as one. Each method means what it does in TaskIndex. It points to them, so
// it sees their changes.
class MergedIndex {
 public:
  using Entry = TaskIndex::Entry;

  void Add(const TaskIndex& part) { parts_.push_back(&part); }
  const auto& parts() const { return parts_; }

  size_t size() const;
  bool empty() const { return size() == 0; }
  Entry last() const;
  size_t CountThrough(uint64_t time, size_t enough) const;
  void VisitFrom(const Entry& start, absl::FunctionRef<bool(const Entry&)> visit) const;
  std::optional<Entry> FirstFrom(const Entry& start) const;

 private:
  absl::InlinedVector<const TaskIndex*, 10> parts_;
};

}  // namespace rung

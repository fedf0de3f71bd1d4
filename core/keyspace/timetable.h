#pragma once

#include <optional>

#include "core/base/bytes.h"
#include "core/container/ranked.h"
#include "core/keyspace/effects.h"

namespace rung {

// At most one time for each value, earliest first. TimePoint::max() stands for none.
template <typename TimePoint>
class Timetable {
 public:
  size_t size() const { return times_.size(); }
  TimePoint earliest() const { return earliest_; }
  // There must be one.
  ValueId EarliestId() const { return ByteReader(times_.At(0).member).Varint(); }

  TimePoint Get(ValueId id) const {
    const std::optional<SortKey> key = times_.Find(ByteWriter().Varint(id).view());
    return key ? WordToTime<TimePoint>((*key)[0]) : TimePoint::max();
  }

  void Set(ValueId id, TimePoint time) {
    if (time == Get(id)) return;
    if (time == TimePoint::max()) {
      times_.Erase(ByteWriter().Varint(id).view());
    } else {
      times_.Put(ByteWriter().Varint(id).view(), {TimeToWord(time)}, {.max_entries = 8});
    }
    earliest_ = times_.empty() ? TimePoint::max() : WordToTime<TimePoint>(times_.At(0).key[0]);
  }

 private:
  Ranked times_{1};
  TimePoint earliest_ = TimePoint::max();
};

}  // namespace rung

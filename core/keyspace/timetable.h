#pragma once

#include <optional>

#include "absl/functional/function_ref.h"
#include "core/base/bytes.h"
#include "core/base/time.h"
#include "core/container/ranked.h"
#include "core/keyspace/effects.h"

namespace rung {

// At most one time for each value, earliest first. TimePoint::max() stands for none.
template <typename TimePoint>
class Timetable {
 public:
  size_t size() const { return times_.size(); }
  TimePoint earliest() const { return earliest_; }
  // The earliest, if its time has come.
  std::optional<ValueId> DueBy(TimePoint now) const {
    if (earliest_ > now) return std::nullopt;
    return ByteReader(times_.At(0).member).Varint();
  }

  TimePoint Get(ValueId id) const {
    const std::optional<SortKey> key = times_.Find(ByteWriter().Varint(id).view());
    return key ? WordToTime<TimePoint>((*key)[0]) : TimePoint::max();
  }

  void ForEachId(absl::FunctionRef<void(ValueId)> visit) const {
    times_.Visit(0, times_.size(), Direction::kForward, [&](const RankedItem& item) {
      visit(ByteReader(item.member).Varint());
      return true;
    });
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

// A timetable for each clock.
class Timers {
 public:
  const Timetable<SteadyTime>& steady() const { return steady_; }
  Deadlines earliest() const { return {wall_.earliest(), steady_.earliest()}; }
  std::optional<ValueId> DueBy(const Now& now) const {
    const std::optional<ValueId> due = steady_.DueBy(now.steady);
    return due ? due : wall_.DueBy(now.wall);
  }
  void Set(ValueId id, const Deadlines& deadlines) {
    wall_.Set(id, deadlines.wall);
    steady_.Set(id, deadlines.steady);
  }

 private:
  Timetable<WallTime> wall_;
  Timetable<SteadyTime> steady_;
};

}  // namespace rung

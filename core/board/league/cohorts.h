#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/container/string_table.h"

namespace rung {

// Where a member goes when the season closes. The numbers are part of the storage format.
enum class Zone : uint8_t { kPromote, kStay, kDemote };

// The numbers are part of the storage format.
enum class CohortState : uint8_t {
  kPlaying,
  kTaskOwed,  // Settled, while the close queue could not take its task.
  kSettled,
};

// What a cohort's row holds.
struct CohortInfo {
  std::string Encode() const;
  static std::optional<CohortInfo> Decode(std::string_view bytes);

  int tier = 0;  // Zero until its row is loaded.
  CohortState state = CohortState::kPlaying;
  std::string pool;
  std::string zones;  // Once it is settled: a Zone for each seat.
};

struct Cohort {
  CohortInfo info;
  std::vector<std::string> seats;  // The members. A seat that was given up is empty.
};

struct Seat {
  std::string Encode() const;
  static std::optional<Seat> Decode(std::string_view bytes);

  uint32_t cohort = 0;  // From 1.
  uint32_t place = 0;   // From 0.
};

// Who sits with whom in one season of a league. It logs nothing.
class Cohorts {
 public:
  uint32_t size() const { return cohorts_.size(); }
  size_t bytes() const;
  const Cohort& at(uint32_t number) const { return cohorts_[number - 1]; }
  const StringTable<Seat>& seats() const { return seats_; }
  // In the newest cohort of that tier and pool, or else in cohort size() + 1.
  Seat NextFreeSeat(int tier, std::string_view pool, int cohort_size) const;

  // For Dumper::ByScan. Calls `visit(number, info)`.
  template <typename Visit>
  uint64_t Scan(uint64_t cursor, Visit visit) const {
    for (bool more = true; more && cursor < size(); ++cursor) {
      more = visit(cursor + 1, cohorts_[cursor].info);
    }
    return cursor < size() ? cursor : 0;
  }

  // The first cohort that SkipSettled has not passed, or none if it has passed them all.
  std::optional<uint32_t> next_to_settle() const {
    return settled_through_ < size() ? std::optional(settled_through_ + 1) : std::nullopt;
  }
  void SkipSettled();

  // A seat may be put before its cohort is, as happens while a checkpoint loads.
  void PutCohort(uint32_t number, CohortInfo info);
  void PutSeat(std::string_view member, Seat seat);
  void EraseSeat(std::string_view member);

 private:
  Cohort& FindOrAdd(uint32_t number);

  std::deque<Cohort> cohorts_;
  StringTable<Seat> seats_;
  StringTable<uint32_t> newest_;  // By tier and pool.
  uint32_t settled_through_ = 0;
};

}  // namespace rung

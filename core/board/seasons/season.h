#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>

#include "core/base/time.h"
#include "core/board/ladder/ladder.h"
#include "core/board/league/cohorts.h"
#include "core/board/seasons/close_task.h"
#include "core/board/views/teams.h"

namespace rung {

// Whether a request's `season` asks for the current one.
inline bool MeansCurrent(std::string_view season) { return season.empty() || season == "current"; }

// The numbers are part of the storage format.
enum class SeasonState : uint8_t { kOpen, kClosing, kClosed };

struct SeasonInfo {
  auto reply_fields() const { return std::tie(id, start, end, state); }
  bool operator==(const SeasonInfo&) const = default;

  std::string id;
  WallTime start;
  WallTime end = WallTime::max();  // Not part of the season. max() until it is known.
  SeasonState state = SeasonState::kOpen;
};

// A board without seasons has one of these all the same, with no `info`.
struct Season {
  // What few seasons have. Each part is null until it is needed.
  struct Extras {
    std::unique_ptr<CloseTask> close_task;
    std::unique_ptr<Teams> teams;
    std::unique_ptr<Cohorts> cohorts;
  };

  std::optional<SeasonInfo> CopyOfInfo() const {
    return info ? std::optional(*info) : std::nullopt;
  }
  CloseTask* close_task() const { return extras ? extras->close_task.get() : nullptr; }
  Teams* teams() const { return extras ? extras->teams.get() : nullptr; }
  Cohorts* cohorts() const { return extras ? extras->cohorts.get() : nullptr; }
  Extras& EnsureExtras() { return *(extras ? extras : extras = std::make_unique<Extras>()); }

  // Each is good until the member's entry changes.
  std::span<const Share> SharesOf(std::string_view member) const {
    return teams() != nullptr ? teams()->SharesOf(member) : std::span<const Share>();
  }
  const Seat* SeatOf(std::string_view member) const {
    return cohorts() != nullptr ? cohorts()->seats().Find(member) : nullptr;
  }

  // Heap memory held.
  size_t bytes() const {
    return ladder.bytes() + (info ? sizeof(SeasonInfo) : 0) +
           (teams() != nullptr ? teams()->bytes() : 0) +
           (cohorts() != nullptr ? cohorts()->bytes() : 0);
  }

  uint64_t number = 0;  // Counts up from 0 within a board. Rows and page tokens refer to it.
  std::unique_ptr<SeasonInfo> info;
  Ladder ladder;
  std::unique_ptr<Extras> extras;
};

}  // namespace rung

#include "core/board/league/cohorts.h"

#include <algorithm>
#include <utility>

#include "core/base/bytes.h"
#include "core/base/limits.h"
#include "core/board/settings/league_settings.h"

namespace rung {
namespace {

ByteWriter TierAndPool(int tier, std::string_view pool) {
  ByteWriter key;
  key.Varint(tier).Raw(pool);
  return key;
}

}  // namespace

std::string CohortInfo::Encode() const {
  return ByteWriter().Varint(tier).Byte(static_cast<uint8_t>(state)).Bytes(pool).Bytes(zones).str();
}

std::optional<CohortInfo> CohortInfo::Decode(std::string_view bytes) {
  ByteReader in(bytes);
  const CohortInfo info{static_cast<int>(in.Varint()), static_cast<CohortState>(in.Byte()),
                        std::string(in.Bytes()), std::string(in.Bytes())};
  const bool valid = in.done() && info.tier >= 1 && info.state <= CohortState::kSettled;
  return valid ? std::optional(info) : std::nullopt;
}

std::string Seat::Encode() const { return ByteWriter().Varint(cohort).Varint(place).str(); }

std::optional<Seat> Seat::Decode(std::string_view bytes) {
  ByteReader in(bytes);
  const uint64_t cohort = in.Varint();
  const uint64_t place = in.Varint();
  if (!in.done() || cohort == 0 || cohort > kMaxMembersPerKey ||
      place >= LeagueSettings::kMaxCohortSize) {
    return std::nullopt;
  }
  return Seat{static_cast<uint32_t>(cohort), static_cast<uint32_t>(place)};
}

size_t Cohorts::bytes() const {
  return sizeof(*this) + size() * sizeof(Cohort) + seats_.bytes() +
         seats_.size() * sizeof(std::string) + newest_.bytes();
}

Seat Cohorts::NextFreeSeat(int tier, std::string_view pool, int cohort_size) const {
  if (const uint32_t* number = newest_.Find(TierAndPool(tier, pool).view())) {
    const std::vector<std::string>& seats = at(*number).seats;
    const auto place = std::ranges::find_if(seats, &std::string::empty) - seats.begin();
    if (place < cohort_size) return {*number, static_cast<uint32_t>(place)};
  }
  return {size() + 1, 0};
}

void Cohorts::SkipSettled() {
  while (settled_through_ < size() &&
         cohorts_[settled_through_].info.state == CohortState::kSettled) {
    ++settled_through_;
  }
}

void Cohorts::PutCohort(uint32_t number, CohortInfo info) {
  uint32_t& newest = newest_[TierAndPool(info.tier, info.pool).view()];
  newest = std::max(newest, number);
  FindOrAdd(number).info = std::move(info);
}

void Cohorts::PutSeat(std::string_view member, Seat seat) {
  EraseSeat(member);
  std::vector<std::string>& seats = FindOrAdd(seat.cohort).seats;
  if (seat.place >= seats.size()) seats.resize(seat.place + 1);
  seats[seat.place] = member;
  seats_[member] = seat;
}

void Cohorts::EraseSeat(std::string_view member) {
  const auto handle = seats_.FindHandle(member);
  if (!handle) return;
  const Seat seat = seats_.value(*handle);
  seats_.EraseHandle(*handle);
  cohorts_[seat.cohort - 1].seats[seat.place].clear();
}

Cohort& Cohorts::FindOrAdd(uint32_t number) {
  if (number > size()) cohorts_.resize(number);
  return cohorts_[number - 1];
}

}  // namespace rung

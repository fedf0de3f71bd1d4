// A log in memory that fails on demand, for testing whatever is built on the contract.

#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <optional>
#include <utility>

#include "core/base/status.h"
#include "storage/log/record_log.h"
#include "storage/mutex.h"

namespace rung::storage {

class MemoryLog final : public RecordLog {
 public:
  enum class Fault {
    kNone,
    kRejected,     // Reports an error and changes nothing, as a full disk does.
    kUnconfirmed,  // Takes effect, yet reports an error, as a failed sync may.
    kUnsynced,     // Breaks the contract: an append reports success, but LosePower() undoes it.
  };

  // `next_fault` decides the fate of each later write. It may block, to hold one up.
  void InjectFaults(std::function<Fault()> next_fault) {
    const MutexLock lock(mutex_);
    next_fault_ = std::move(next_fault);
  }

  // Puts the log on a disk of this size, which rejects a record that does not fit. Such a log can
  // be shrunk, as a folder can, and so must have no followers.
  void SetDiskBytes(uint64_t bytes) {
    const MutexLock lock(mutex_);
    disk_bytes_ = bytes;
  }

  // Drops every record from the first unsynced one on.
  void LosePower() {
    const MutexLock lock(mutex_);
    if (!first_unsynced_) return;
    state_.head = std::max(*first_unsynced_, state_.floor) - 1;
    for (; records_.size() > state_.head + 1 - state_.floor; records_.pop_back()) {
      stored_bytes_ -= records_.back().size();
    }
    first_unsynced_.reset();
  }

  // Flips one bit of a stored record. `bit` wraps around at the record's end.
  void FlipBit(uint64_t sequence, size_t bit) {
    const MutexLock lock(mutex_);
    std::string& record = records_.at(sequence - state_.floor);
    record[bit / 8 % record.size()] ^= static_cast<char>(1 << (bit % 8));
  }

  size_t stored_bytes() {
    const MutexLock lock(mutex_);
    return stored_bytes_;
  }

  std::string location() const override { return "memory"; }

  std::optional<uint64_t> FreeBytes() override {
    const MutexLock lock(mutex_);
    if (!disk_bytes_) return std::nullopt;
    return *disk_bytes_ - std::min<uint64_t>(*disk_bytes_, stored_bytes_);
  }

  absl::StatusOr<LogState> Describe() override {
    const MutexLock lock(mutex_);
    return state_;
  }

  absl::StatusOr<uint64_t> Acquire(const LogState& seen, std::string_view node) override {
    const MutexLock lock(mutex_);
    if (seen.epoch != state_.epoch || seen.head != state_.head) return Fenced();
    state_.owner = node;
    return ++state_.epoch;
  }

  absl::Status Append(uint64_t epoch, uint64_t sequence, std::string_view record) override {
    const Fault fault = NextFault();
    if (fault == Fault::kRejected) return InjectedError();
    if (FreeBytes().value_or(UINT64_MAX) < record.size()) return InjectedError();
    const MutexLock lock(mutex_);
    const bool repeat = sequence == state_.head && !records_.empty() && records_.back() == record;
    if (epoch != state_.epoch || (sequence != state_.head + 1 && !repeat)) return Fenced();
    if (!repeat) stored_bytes_ += records_.emplace_back(record).size();
    state_.head = sequence;
    if (fault == Fault::kUnsynced && !first_unsynced_) first_unsynced_ = sequence;
    return fault == Fault::kUnconfirmed ? InjectedError() : absl::OkStatus();
  }

  absl::StatusOr<std::vector<std::string>> Read(uint64_t after, size_t max_bytes) override {
    const MutexLock lock(mutex_);
    if (after + 1 < state_.floor) return Trimmed();
    std::vector<std::string> records;
    size_t bytes = 0;
    for (uint64_t sequence = after + 1; sequence <= state_.head; ++sequence) {
      bytes += records.emplace_back(records_[sequence - state_.floor]).size();
      if (bytes >= max_bytes) break;
    }
    return records;
  }

  absl::Status Trim(uint64_t epoch, uint64_t before) override {
    const Fault fault = NextFault();
    if (fault == Fault::kRejected) return InjectedError();
    const MutexLock lock(mutex_);
    if (epoch != state_.epoch) return Fenced();
    for (; state_.floor < std::min(before, state_.head); ++state_.floor) {
      stored_bytes_ -= records_.front().size();
      records_.pop_front();
    }
    return fault == Fault::kUnconfirmed ? InjectedError() : absl::OkStatus();
  }

  absl::Status Shrink(uint64_t epoch, uint64_t first, RecordShrinker shrink) override {
    if (!FreeBytes()) return RecordLog::Shrink(epoch, first, shrink);
    const MutexLock lock(mutex_);
    if (epoch != state_.epoch) return Fenced();
    for (uint64_t sequence = first; sequence <= state_.head; ++sequence) {
      std::string& record = records_[sequence - state_.floor];
      RUNG_ASSIGN_OR_RETURN(std::string shrunk, shrink(sequence, record));
      stored_bytes_ -= record.size() - shrunk.size();
      record = std::move(shrunk);
    }
    return absl::OkStatus();
  }

 private:
  static absl::Status InjectedError() { return absl::UnavailableError("injected fault"); }

  Fault NextFault() {
    MutexLock lock(mutex_);
    const std::function<Fault()> next_fault = next_fault_;
    lock.Unlock();
    return next_fault ? next_fault() : Fault::kNone;
  }

  Mutex mutex_;
  LogState state_ ABSL_GUARDED_BY(mutex_);
  std::deque<std::string> records_ ABSL_GUARDED_BY(mutex_);  // From the floor to the head.
  size_t stored_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  std::optional<uint64_t> first_unsynced_ ABSL_GUARDED_BY(mutex_);
  std::optional<uint64_t> disk_bytes_ ABSL_GUARDED_BY(mutex_);
  std::function<Fault()> next_fault_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace rung::storage

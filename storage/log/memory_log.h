// A log in memory that fails on demand, for testing whatever is built on the contract.

#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <optional>

#include "storage/log/log.h"

namespace rung::storage {

class MemoryLog final : public Log {
 public:
  enum class Fault {
    kNone,
    kRejected,     // Reports an error and changes nothing, as a full disk does.
    kUnconfirmed,  // Takes effect, yet reports an error, as a failed sync may.
    kUnsynced,     // Breaks the contract: an append reports success, but LosePower() undoes it.
  };

  // `next_fault` decides the fate of each later Append and Trim. It may block, to hold one up.
  void InjectFaults(std::function<Fault()> next_fault);

  // Drops every record from the first unsynced one on.
  void LosePower();

  // Flips one bit of a stored record. `bit` wraps around at the record's end.
  void FlipBit(uint64_t sequence, size_t bit);

  size_t stored_bytes();

  std::string location() const override { return "memory"; }
  absl::StatusOr<LogState> Describe() override;
  absl::StatusOr<uint64_t> Acquire(const LogState& seen, std::string_view node) override;
  absl::Status Append(uint64_t epoch, uint64_t sequence, std::string_view record) override;
  absl::StatusOr<std::vector<std::string>> Read(uint64_t after, size_t max_bytes) override;
  absl::Status Trim(uint64_t epoch, uint64_t before) override;

 private:
  Fault NextFault();

  std::mutex mutex_;
  LogState state_;
  std::deque<std::string> records_;  // From the floor to the head.
  std::optional<uint64_t> first_unsynced_;
  std::function<Fault()> next_fault_;
};

}  // namespace rung::storage

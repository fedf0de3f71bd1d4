#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/strings/cord.h"
#include "core/base/time.h"

namespace rung {

struct FailedAttempt {
  // Both are zero if only the error was kept.
  int32_t attempt = 0;
  WallTime time;
  std::string error;
  std::string worker;

  auto reply_fields() const { return std::tie(attempt, time, error, worker); }
};

// Who has a task or last had it, and how its attempts failed: the first and the latest few.
//
// It takes 16 bytes, which hold a short error or name by themselves. Copies share the rest.
class TaskHistory {
 public:
  static constexpr size_t kMostFailures = 5;

  TaskHistory() = default;
  // For a task that has not failed. The tasks of one lease share it.
  static TaskHistory OfWorker(std::string_view worker);
  static TaskHistory OfError(std::string_view error);

  bool operator==(const TaskHistory&) const = default;

  bool empty() const { return packed_.empty(); }
  size_t bytes() const { return packed_.size(); }
  std::string worker() const { return Unpack().worker; }
  // Oldest first.
  std::vector<FailedAttempt> failures() const;

  // `worker` comes from OfWorker.
  void SetWorker(const TaskHistory& worker);
  // Refusing an error for its length would lose the nack, so it is cut.
  void AddFailure(FailedAttempt failure);
  // The same for a server that has no memory to spare. The failure takes the place of the latest
  // one, and is cut to fit.
  void OverwriteFailure(FailedAttempt failure);

  // The error, if it came from OfError.
  std::optional<std::string> bare_error() const;
  std::string Encode() const { return std::string(packed_); }
  static std::optional<TaskHistory> Decode(std::string_view bytes);

 private:
  // The first byte, unless there are none. The numbers are part of the storage format.
  enum Form : char { kWorker = 0, kBareError = 1, kFull = 2 };

  struct Contents {
    std::string worker;
    std::vector<FailedAttempt> failures;
  };

  TaskHistory(Form form, std::string_view rest);
  explicit TaskHistory(const Contents& contents);

  Form form() const { return empty() ? kWorker : static_cast<Form>(packed_[0]); }
  static std::optional<Contents> Parse(std::string_view packed);
  Contents Unpack() const { return Parse(Encode()).value_or(Contents()); }

  absl::Cord packed_;
};

}  // namespace rung

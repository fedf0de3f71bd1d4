// A shared log, as its leader writes it for one epoch. An append is repeated until it is known to
// be committed or fenced, so a lost connection costs neither the lead nor a reload. Not
// thread-safe.

#pragma once

#include <utility>

#include "storage/cluster/timing.h"
#include "storage/log/record_log.h"
#include "storage/recovery.h"

namespace rung::storage {

class Term final : public RecordLog {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;

    virtual void OnCommitted(uint64_t sequence, SteadyTime lease_end) = 0;
    // The log is out of reach. Returns, after a pause, whether to try again.
    virtual bool OnStalled(const absl::Status& why) = 0;
  };

  Term(RecordLog& log, SteadyClock clock, Listener& listener, uint64_t epoch,
       const Recovered& recovered)
      : log_(log),
        clock_(std::move(clock)),
        listener_(listener),
        epoch_(epoch),
        committed_(recovered.last) {}

  const Mark& committed() const { return committed_; }

  // Lets a follower take over at once. Stop serving first.
  absl::Status Resign();

  absl::Status Append(uint64_t epoch, uint64_t sequence, std::string_view record) override;

  std::string location() const override { return log_.location(); }
  absl::StatusOr<LogState> Describe() override { return log_.Describe(); }
  absl::StatusOr<uint64_t> Acquire(const LogState& seen, std::string_view node) override {
    return log_.Acquire(seen, node);
  }
  absl::StatusOr<std::vector<std::string>> Read(uint64_t after, size_t max_bytes) override {
    return log_.Read(after, max_bytes);
  }
  RecordLog& ForLongReads() override { return log_.ForLongReads(); }
  absl::Status Trim(uint64_t epoch, uint64_t before) override { return log_.Trim(epoch, before); }

 private:
  RecordLog& log_;
  SteadyClock clock_;
  Listener& listener_;
  const uint64_t epoch_;
  Mark committed_;
};

}  // namespace rung::storage

// The fixtures of contract_test.cc. A test program instantiates them with its back ends.

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "storage/log/record_log.h"
#include "tests/storage/test_support.h"

namespace rung::storage {

// A back end keeps its storage, and opens it as a server that has just started would.
class BackEnd {
 public:
  virtual ~BackEnd() = default;
  virtual RecordLog& Reopen() = 0;
};

template <typename Kind>
std::unique_ptr<BackEnd> MakeBackEnd() {
  return std::make_unique<Kind>();
}

class LogContractTest : public testing::TestWithParam<std::unique_ptr<BackEnd> (*)()> {
 protected:
  RecordLog& log() { return *log_; }
  void Restart() { log_ = &back_end_->Reopen(); }
  LogState State() { return log_->Describe().value(); }
  uint64_t Acquire() { return log_->Acquire(State(), "node").value(); }
  std::vector<std::string> ReadAll(uint64_t after) { return log_->Read(after, SIZE_MAX).value(); }

  uint64_t AcquireAndAppend(const std::vector<std::string>& records) {
    const uint64_t epoch = Acquire();
    for (const std::string& record : records) {
      EXPECT_THAT(log_->Append(epoch, State().head + 1, record), Succeeds());
    }
    return epoch;
  }

 private:
  std::unique_ptr<BackEnd> back_end_ = GetParam()();
  RecordLog* log_ = &back_end_->Reopen();
};

// What a log that several nodes share must do besides.
class SharedLogContractTest : public LogContractTest {};

}  // namespace rung::storage

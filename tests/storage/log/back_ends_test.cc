// Runs the contract against the back ends that need no server.

#include "storage/embedded/embedded_log.h"
#include "tests/storage/log/contract.h"
#include "tests/storage/log/memory_log.h"

namespace rung::storage {
namespace {

class MemoryBackEnd final : public BackEnd {
 public:
  RecordLog& Reopen() override { return log_; }

 private:
  MemoryLog log_;
};

class EmbeddedBackEnd final : public BackEnd {
 public:
  RecordLog& Reopen() override {
    log_.reset();
    log_ = OpenEmbeddedLog(folder_.path() / "new" / "data").value();
    return *log_;
  }

 private:
  TemporaryFolder folder_;
  std::unique_ptr<RecordLog> log_;
};

INSTANTIATE_TEST_SUITE_P(Memory, LogContractTest, testing::Values(&MakeBackEnd<MemoryBackEnd>));
INSTANTIATE_TEST_SUITE_P(Memory, SharedLogContractTest,
                         testing::Values(&MakeBackEnd<MemoryBackEnd>));
INSTANTIATE_TEST_SUITE_P(Embedded, LogContractTest, testing::Values(&MakeBackEnd<EmbeddedBackEnd>));

}  // namespace
}  // namespace rung::storage

#include "storage/recovery.h"

#include <optional>

#include "storage/log_writer.h"
#include "storage/record.h"
#include "tests/storage/log/memory_log.h"
#include "tests/storage/test_support.h"

namespace rung::storage {
namespace {

using testing::ElementsAre;

class RecoveryTest : public testing::Test {
 protected:
  RecoveryTest() { Restart(); }

  // Returns the effects that were replayed.
  std::vector<std::string> Restart() {
    std::vector<std::string> applied;
    const LogState state = log_.Describe().value();
    recovered_ = Recover(log_, state.head, [&](std::string_view effects) {
                   applied.emplace_back(effects);
                   return absl::OkStatus();
                 }).value();
    const uint64_t epoch = log_.Acquire(state, "node").value();
    writer_.emplace(
        log_, LogWriter::Position{epoch, state.head, recovered_.checkpoint, recovered_.unfinished},
        /*max_payload_bytes=*/8);
    return applied;
  }

  // One commit. "<" and ">" begin and end a checkpoint, and a name in capitals is a slice of it.
  absl::Status Write(const std::vector<std::string>& parts) {
    CommitBuffer commit;
    for (const std::string& part : parts) {
      if (part == "<" || part == ">") {
        commit.Add(part == "<" ? PartKind::kCheckpointBegin : PartKind::kCheckpointEnd, {});
      } else {
        commit.Add(std::isupper(part[0]) ? PartKind::kCheckpointSlice : PartKind::kEffects, part);
      }
    }
    return writer_->Write(commit);
  }

  void Commit(const std::vector<std::string>& parts) { ASSERT_THAT(Write(parts), Succeeds()); }

  void RejectAppendsAfter(int count) {
    log_.InjectFaults([this, last = log_.Describe()->head + count] {
      return log_.Describe()->head < last ? MemoryLog::Fault::kNone : MemoryLog::Fault::kRejected;
    });
  }

  absl::Status TryRecovery() {
    return Recover(log_, log_.Describe()->head, [](std::string_view) { return absl::OkStatus(); })
        .status();
  }

  MemoryLog log_;
  Recovered recovered_;
  std::optional<LogWriter> writer_;
};

TEST(RecordTest, KeepsEveryField) {
  const Record record{.shard = 0,
                      .epoch = 2,
                      .sequence = 1ULL << 40,
                      .checkpoint = 3,
                      .ends_commit = true,
                      .payload = "payload"};
  const std::string bytes = EncodeRecord(record);
  EXPECT_EQ(DecodeRecord(record.sequence, bytes).value(), record);
  EXPECT_THAT(DecodeRecord(7, bytes), Fails(absl::StatusCode::kDataLoss, "record 7"));
}

TEST_F(RecoveryTest, ReplaysEffectsInOrderAcrossRestarts) {
  Commit({"a", "spans several records"});
  Restart();
  Commit({"c"});
  EXPECT_THAT(Restart(), ElementsAre("a", "spans several records", "c"));
}

TEST_F(RecoveryTest, ACommitWithoutItsLastRecordIsLeftOutWhole) {
  Commit({"a"});
  RejectAppendsAfter(2);
  EXPECT_FALSE(Write({"b", "c", "spans several records"}).ok());
  log_.InjectFaults(nullptr);
  EXPECT_THAT(Restart(), ElementsAre("a"));
  Commit({"d"});
  EXPECT_THAT(Restart(), ElementsAre("a", "d"));
}

TEST_F(RecoveryTest, StartsWhereTheLatestFinishedCheckpointBegins) {
  Commit({"<", "OLD", ">"});
  Commit({"before", "<", "ONE", "during"});
  Commit({"TWO", ">", "after"});
  EXPECT_THAT(Restart(), ElementsAre("ONE", "during", "TWO", "after"));
  EXPECT_EQ(recovered_.checkpoint_bytes, 6);
  EXPECT_EQ(recovered_.tail_bytes, 11);
  EXPECT_EQ(recovered_.unfinished_bytes, 0);

  ASSERT_THAT(writer_->Trim(UINT64_MAX), Succeeds());
  EXPECT_GT(log_.Describe()->floor, 1);
  EXPECT_THAT(Restart(), ElementsAre("ONE", "during", "TWO", "after"));
}

TEST_F(RecoveryTest, AnUnfinishedCheckpointIsIgnored) {
  Commit({"a", "<", "LOST", "b"});
  EXPECT_THAT(Restart(), ElementsAre("a", "b"));
  EXPECT_EQ(recovered_.unfinished_bytes, 4);
  Commit({"<", "ONE", ">"});
  Commit({"<", "LOST", "c"});
  RejectAppendsAfter(1);
  EXPECT_FALSE(Write({">", "the end is in a torn commit"}).ok());
  EXPECT_THAT(Restart(), ElementsAre("ONE", "c"));
}

TEST_F(RecoveryTest, RemovingUnfinishedCheckpointsKeepsEveryEffectAndTheFinishedOne) {
  log_.SetDiskBytes(1 << 20);
  Commit({"<", "KEPT", ">"});
  // This effect looks like a slice where its second record begins.
  const std::string lookalike = "spans:\x03\x02no";
  Commit({"a", "<", "LOST", lookalike, "LOST", "b"});
  RejectAppendsAfter(1);
  EXPECT_FALSE(Write({"a commit that is cut short"}).ok());
  log_.InjectFaults(nullptr);
  Restart();
  Commit({"<", "LOST", "c", "TOO LONG FOR A RECORD"});
  Restart();
  ASSERT_THAT(writer_->RemoveUnfinishedCheckpoint(), Succeeds());
  EXPECT_THAT(Restart(), ElementsAre("KEPT", "a", lookalike, "b", "c"));
  EXPECT_EQ(recovered_.unfinished_bytes, std::string("TOO LONG FOR A RECORD").size());
}

TEST_F(RecoveryTest, AnyFlippedBitIsRefusedAndNamesItsRecord) {
  for (const char* effects : {"a", "b", "c"}) Commit({effects});
  for (size_t bit = 0; bit < 200; ++bit) {
    log_.FlipBit(2, bit);
    EXPECT_THAT(TryRecovery(), Fails(absl::StatusCode::kDataLoss, "record 2 fails"));
    log_.FlipBit(2, bit);
  }
}

TEST_F(RecoveryTest, AMissingRecordIsRefused) {
  for (const char* effects : {"a", "b"}) Commit({effects});
  ASSERT_THAT(log_.Trim(log_.Describe()->epoch, 2), Succeeds());
  EXPECT_THAT(TryRecovery(), Fails(absl::StatusCode::kDataLoss, "record 1 is missing"));
}

}  // namespace
}  // namespace rung::storage

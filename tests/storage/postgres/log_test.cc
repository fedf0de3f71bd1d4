// The contract, and what PostgreSQL can do to a log that does not expect it.

#include <functional>
#include <future>
#include <optional>

#include "tests/storage/log/contract.h"
#include "tests/storage/postgres/fixture.h"

namespace rung::storage {
namespace {

using testing::ElementsAre;

class PostgresBackEnd final : public BackEnd {
 public:
  RecordLog& Reopen() override { return *(log_ = tenant_.Open()); }

 private:
  Tenant tenant_;
  std::unique_ptr<RecordLog> log_;
};

INSTANTIATE_TEST_SUITE_P(Postgres, LogContractTest, testing::Values(&MakeBackEnd<PostgresBackEnd>));
INSTANTIATE_TEST_SUITE_P(Postgres, SharedLogContractTest,
                         testing::Values(&MakeBackEnd<PostgresBackEnd>));

class PostgresLogTest : public PostgresTest {
 protected:
  // With defaults that would each break a guarantee, if the session kept them.
  PostgresLogTest() {
    for (const char* setting :
         {"synchronous_commit = off", "client_min_messages = error",
          "default_transaction_isolation = serializable", "statement_timeout = 100"}) {
      Query("ALTER ROLE " + tenant_.name() + " SET " + setting);
    }
    log_ = tenant_.Open();
    epoch_ = log_->Acquire({}, "node").value();
  }

  void Append(int count, const std::string& record) {
    for (int i = 0; i < count; ++i) ASSERT_THAT(log_->Append(epoch_, ++head_, record), Succeeds());
  }

  void AwaitSessionWaitingFor(const std::string& event) {
    tenant_.admin().Await("SELECT count(*) > 0" + tenant_.sessions() + " AND wait_event = '" +
                          event + "'");
  }

  // Runs `write`, and cancels its commit once that waits for a standby.
  absl::Status CancelledAtCommit(const std::function<absl::Status()>& write) {
    std::future<absl::Status> outcome = std::async(std::launch::async, write);
    AwaitSessionWaitingFor("SyncRep");
    Query("SELECT pg_cancel_backend(pid)" + tenant_.sessions());
    return outcome.get();
  }

  uint64_t SegmentBytes() {
    return std::stoull(
        Query("SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND "
              "relname LIKE 'rung_records_%' AND relnamespace = current_schema()::regnamespace"));
  }

  std::unique_ptr<RecordLog> log_;
  uint64_t epoch_ = 0;
  uint64_t head_ = 0;
};

TEST_F(PostgresLogTest, ACancelledWaitForAStandbyIsSettledOnlyByAReplicatedWrite) {
  const auto append = [this] { return log_->Append(epoch_, 1, "a"); };
  {
    const AbsentStandby absent;
    EXPECT_THAT(CancelledAtCommit(append), IsUnavailable("synchronous replication"));
    EXPECT_EQ(log_->Describe().value().head, 1);  // Visible, and on no standby.
    EXPECT_THAT(CancelledAtCommit(append), IsUnavailable("synchronous replication"));
  }
  EXPECT_THAT(append(), Succeeds());
  EXPECT_THAT(log_->Read(0, 100).value(), ElementsAre("a"));
}

TEST_F(PostgresLogTest, AcquireWaitsForAStandbyToo) {
  const AbsentStandby absent;
  EXPECT_THAT(CancelledAtCommit([this] { return log_->Acquire({.epoch = epoch_}, "").status(); }),
              IsUnavailable("synchronous replication"));
}

TEST_F(PostgresLogTest, AHungCommitEndsAtTheDeadlineAndRepeatsDoNotPileUp) {
  std::optional<AbsentStandby> absent(std::in_place);
  EXPECT_THAT(log_->Append(epoch_, 1, "a"), IsUnavailable("no answer in time"));
  EXPECT_THAT(log_->Append(epoch_, 1, "a"), IsUnavailable());
  tenant_.admin().Await("SELECT count(*) = 1" + tenant_.sessions());
  EXPECT_EQ(log_->Describe().value().head, 0);
  absent.reset();
  EXPECT_THAT(log_->Append(epoch_, 1, "a"), Succeeds());
  EXPECT_THAT(log_->Read(0, 100).value(), ElementsAre("a"));
}

TEST_F(PostgresLogTest, ARepeatThatOvertakesItsFirstAttemptWaitsForIt) {
  Admin first;
  first.Query("SET search_path = " + tenant_.name() + "; BEGIN; SELECT rung_append(1, 1, 'a')");
  auto repeat = std::async(std::launch::async, [this] { return log_->Append(epoch_, 1, "a"); });
  AwaitSessionWaitingFor("transactionid");
  first.Query("COMMIT");
  EXPECT_THAT(repeat.get(), Succeeds());
}

TEST_F(PostgresLogTest, RemoteApplyIsNotWeakened) {
  Query("ALTER ROLE " + tenant_.name() + " SET synchronous_commit = remote_apply");
  Query(
      "ALTER TABLE rung_records_1 ADD commits text; ALTER TABLE rung_records_1 "
      "ALTER commits SET DEFAULT current_setting('synchronous_commit')");
  ASSERT_THAT(tenant_.Open()->Append(epoch_, 1, "a"), Succeeds());
  EXPECT_EQ(Query("SELECT commits FROM rung_records_1"), "remote_apply");
}

TEST_F(PostgresLogTest, ACutConnectionFailsOneCall) {
  Query("SELECT pg_terminate_backend(pid, 10000)" + tenant_.sessions());
  EXPECT_THAT(log_->Append(epoch_, 1, "a"), IsUnavailable());
  EXPECT_THAT(log_->Append(epoch_, 1, "a"), Succeeds());
}

TEST_F(PostgresLogTest, AMissingRecordIsDataLoss) {
  Append(3, "a");
  Query("DELETE FROM rung_records_1 WHERE sequence = 2");
  EXPECT_THAT(log_->Read(0, 100), IsError(absl::StatusCode::kDataLoss, "record 2"));
  Query("DROP TABLE rung_records_1");
  EXPECT_THAT(log_->Read(2, 100), IsError(absl::StatusCode::kDataLoss, "record 3"));
}

TEST_F(PostgresLogTest, AReadThatLosesARaceWithATrimIsTrimmed) {
  Append(2, "a");
  ASSERT_THAT(log_->Trim(epoch_, 1), Succeeds());
  Append(1, "b");
  Admin leader;
  leader.Query("SET search_path = " + tenant_.name() + "; BEGIN; SELECT rung_trim(1, 3)");
  auto read = std::async(std::launch::async, [this] { return log_->Read(0, 100).status(); });
  AwaitSessionWaitingFor("relation");
  leader.Query("COMMIT");
  EXPECT_TRUE(IsTrimmed(read.get()));
}

TEST_F(PostgresLogTest, ASegmentThatIsBeingDumpedGoesWithALaterTrim) {
  Append(2, "a");
  Query("BEGIN; LOCK rung_log, rung_segments, rung_records_1 IN ACCESS SHARE MODE");
  for (int round = 0; round < 2; ++round) {
    ASSERT_THAT(log_->Trim(epoch_, head_), Succeeds());
    Append(1, "b");
  }
  EXPECT_TRUE(IsTrimmed(log_->Read(0, 100).status()));
  EXPECT_EQ(Query("SELECT count(*) FROM rung_records_1"), "2");
  Query("COMMIT");
  ASSERT_THAT(log_->Trim(epoch_, head_), Succeeds());
  EXPECT_EQ(Query("SELECT to_regclass('rung_records_1') IS NULL"), "t");
}

TEST_F(PostgresLogTest, LargeRecordsTakeBoundedSpaceAndAreNotCompressed) {
  for (int round = 0; round < 6; ++round) {
    Append(4, std::string(1 << 20, 'x'));
    ASSERT_THAT(log_->Trim(epoch_, head_ - 1), Succeeds());
    EXPECT_GT(SegmentBytes(), 4 << 20);
    EXPECT_LT(SegmentBytes(), 5 << 20);
  }
}

TEST_F(PostgresLogTest, HeartbeatsTakeBoundedSpaceAndDoNotBloatTheHeadRow) {
  const ServerSetting no_other_snapshots("autovacuum", "off");
  for (int round = 0; round < 6; ++round) {
    Append(250, std::string(30, 'x'));
    ASSERT_THAT(log_->Trim(epoch_, head_), Succeeds());
    EXPECT_LT(SegmentBytes(), 128 << 10);
  }
  EXPECT_EQ(Query("SELECT pg_relation_size('rung_log')"), "8192");
}

}  // namespace
}  // namespace rung::storage

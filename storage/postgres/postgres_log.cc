#include "storage/postgres/postgres_log.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/status.h"
#include "storage/mutex.h"
#include "storage/postgres/database.h"
#include "storage/postgres/safety.h"
#include "storage/postgres/schema.h"

namespace rung::storage {
namespace postgres {
namespace {

constexpr char kDescribe[] = "SELECT floor, head, epoch, owner FROM rung_log WHERE shard = 0";
constexpr char kAcquire[] = R"(
  UPDATE rung_log SET epoch = epoch + 1, owner = $3 WHERE shard = 0 AND epoch = $1 AND head = $2
  RETURNING epoch)";
constexpr char kAppend[] = "SELECT rung_append($1, $2, $3)";
constexpr char kRead[] = "SELECT rung_read($1, $2)";
constexpr char kTrim[] = "SELECT rung_trim($1, $2)";

class PostgresLog final : public RecordLog {
 public:
  explicit PostgresLog(ConnectionString target, std::unique_ptr<RecordLog> reader = nullptr)
      : location_(target.Location()),
        reader_(std::move(reader)),
        database_(std::move(target), Database::Commits::kReplicated) {}

  absl::Status Open(bool allow_data_loss) {
    const MutexLock lock(mutex_);
    if (!allow_data_loss) RUNG_RETURN_IF_ERROR(CheckKeepsCommits(database_));
    return EnsureSchema(database_);
  }

  std::string location() const override { return location_; }

  absl::StatusOr<LogState> Describe() override {
    const MutexLock lock(mutex_);
    return ReadState();
  }

  absl::StatusOr<uint64_t> Acquire(const LogState& seen, std::string_view node) override {
    const MutexLock lock(mutex_);
    RUNG_ASSIGN_OR_RETURN(const std::vector<Row> rows,
                          database_.Run(kAcquire, {Bigint(seen.epoch), Bigint(seen.head), node}));
    if (rows.empty()) return Fenced();
    if (!version_raised_) RUNG_RETURN_IF_ERROR(RaiseSchemaVersion(database_));
    version_raised_ = true;
    return rows.front().Bigint(0);
  }

  absl::Status Append(uint64_t epoch, uint64_t sequence, std::string_view record) override {
    return WriteUnlessFenced(kAppend, {Bigint(epoch), Bigint(sequence), record});
  }

  absl::StatusOr<std::vector<std::string>> Read(uint64_t after, size_t max_bytes) override {
    const MutexLock lock(mutex_);
    RUNG_ASSIGN_OR_RETURN(std::vector<Row> rows,
                          database_.Run(kRead, {Bigint(after), Bigint(max_bytes)}));
    std::vector<std::string> records;
    records.reserve(rows.size());
    for (Row& row : rows) {
      std::optional<std::string>& record = row.columns.front();
      if (!record) return ExplainAbsence(after + records.size() + 1);
      records.push_back(std::move(*record));
    }
    return records;
  }

  RecordLog& ForLongReads() override { return reader_ ? *reader_ : *this; }

  absl::Status Trim(uint64_t epoch, uint64_t before) override {
    return WriteUnlessFenced(kTrim, {Bigint(epoch), Bigint(before)});
  }

 private:
  absl::StatusOr<LogState> ReadState() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    RUNG_ASSIGN_OR_RETURN(const Row row, database_.RunForRow(kDescribe));
    return LogState{.floor = row.Bigint(0),
                    .head = row.Bigint(1),
                    .epoch = row.Bigint(2),
                    .owner = row.Text(3)};
  }

  absl::Status WriteUnlessFenced(const char* sql,
                                 std::initializer_list<std::string_view> parameters) {
    const MutexLock lock(mutex_);
    RUNG_ASSIGN_OR_RETURN(const Row written, database_.RunForRow(sql, parameters));
    return written.Boolean(0) ? absl::OkStatus() : Fenced();
  }

  // The floor is read afresh, because a trim may have dropped the record during the read.
  absl::Status ExplainAbsence(uint64_t sequence) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    RUNG_ASSIGN_OR_RETURN(const LogState state, ReadState());
    if (sequence < state.floor) return Trimmed();
    return absl::DataLossError(absl::StrFormat("record %d in %s is missing", sequence, location()));
  }

  const std::string location_;
  const std::unique_ptr<RecordLog> reader_;  // It connects only if it is used.
  Mutex mutex_;
  Database database_ ABSL_GUARDED_BY(mutex_);
  bool version_raised_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace
}  // namespace postgres

absl::StatusOr<std::unique_ptr<RecordLog>> OpenPostgresLog(const PostgresOptions& options) {
  RUNG_ASSIGN_OR_RETURN(const postgres::ConnectionString target,
                        postgres::ConnectionString::Parse(options.connection));
  auto log = std::make_unique<postgres::PostgresLog>(
      target, std::make_unique<postgres::PostgresLog>(target));
  RUNG_RETURN_IF_ERROR(log->Open(options.allow_data_loss));
  return log;
}

}  // namespace rung::storage

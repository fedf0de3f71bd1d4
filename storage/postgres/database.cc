#include "storage/postgres/database.h"

#include <endian.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/status.h"

namespace rung::storage::postgres {
namespace {

constexpr std::chrono::seconds kPatience{2};
constexpr size_t kSlowestBytesPerSecond = 4 << 20;
constexpr int kBinary = 1;

// TLS can hold bytes that poll() does not see, so a wait is cut into short ones.
constexpr int kPollMilliseconds = 20;

// Overrides whatever the server, the database and the role have as defaults.
constexpr char kSettings[] = R"(
  SET statement_timeout = 0;
  SET client_min_messages = warning;
  SET default_transaction_isolation = 'read committed';
  -- Sessions that we have given up on must not pile up behind a commit that waits for a standby.
  SET lock_timeout = '1500ms';
  -- Nor may a client that is frozen or cut off keep its locks and its snapshot.
  SET tcp_keepalives_idle = 5;
  SET tcp_keepalives_interval = 2;
  SET tcp_keepalives_count = 3;
  SET tcp_user_timeout = '10s';
  -- An index stays quick after somebody's long transaction has bloated the head row's table.
  SET enable_seqscan = off;
  SET jit = off;
  SET plan_cache_mode = force_generic_plan;
  -- A later schema in the path may hold another cluster.
  SELECT set_config('rung.search_path', current_setting('search_path'), false);
  SELECT set_config('search_path', quote_ident(current_schema()), false);
)";

constexpr char kReplicatedCommits[] = R"(
  SELECT set_config('synchronous_commit', CASE current_setting('synchronous_commit')
    WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false);
)";

std::string MessageOf(const PGresult* result) {
  const char* message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  return message != nullptr ? message : "the connection was lost";
}

// A commit whose wait for a standby is cancelled reports success, and says so only in a warning.
void KeepWarning(void* warning, const PGresult* notice) {
  const char* severity = PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED);
  if (severity == nullptr || std::string_view(severity) == "WARNING") {
    *static_cast<std::optional<std::string>*>(warning) = MessageOf(notice);
  }
}

Row CopyRow(const PGresult* result, int index) {
  Row row;
  row.columns.resize(PQnfields(result));
  for (int column = 0; column < PQnfields(result); ++column) {
    if (PQgetisnull(result, index, column)) continue;
    row.columns[column].emplace(PQgetvalue(result, index, column),
                                PQgetlength(result, index, column));
  }
  return row;
}

}  // namespace

std::string Bigint(uint64_t number) {
  const uint64_t bytes = htobe64(std::min<uint64_t>(number, INT64_MAX));
  return {reinterpret_cast<const char*>(&bytes), sizeof(bytes)};
}

std::string Boolean(bool value) { return {static_cast<char>(value)}; }

uint64_t Row::Bigint(size_t column) const {
  uint64_t bytes = 0;
  Text(column).copy(reinterpret_cast<char*>(&bytes), sizeof(bytes));
  return be64toh(bytes);
}

bool Row::Boolean(size_t column) const { return columns[column] == postgres::Boolean(true); }

Database::Database(ConnectionString target, Commits commits)
    : location_(target.Location()), commits_(commits), dialer_(std::move(target)) {}

absl::StatusOr<std::vector<Row>> Database::Run(const char* sql,
                                               std::initializer_list<std::string_view> parameters) {
  deadline_ = Deadline::clock::now() + kPatience;
  absl::StatusOr<std::vector<Row>> rows = Execute(sql, parameters);
  if (rows.ok()) return rows;
  handle_.reset();
  return absl::UnavailableError(absl::StrCat(location_, ": ", rows.status().message()));
}

absl::StatusOr<Row> Database::RunForRow(const char* sql,
                                        std::initializer_list<std::string_view> parameters) {
  RUNG_ASSIGN_OR_RETURN(std::vector<Row> rows, Run(sql, parameters));
  if (rows.size() == 1) return std::move(rows.front());
  return absl::DataLossError(absl::StrCat(location_, ": a row of Rung's tables is missing"));
}

absl::Status Database::Connect() {
  RUNG_ASSIGN_OR_RETURN(handle_, dialer_.Dial(deadline_));
  prepared_.clear();
  warning_.reset();
  PQsetNoticeReceiver(handle_.get(), KeepWarning, &warning_);
  PQsetErrorVerbosity(handle_.get(), PQERRORS_TERSE);
  if (PQsetnonblocking(handle_.get(), 1) != 0) {
    return absl::UnavailableError(LastError(handle_.get()));
  }
  const std::string setup = absl::StrCat(
      kSettings,
      commits_ == Commits::kReplicated ? kReplicatedCommits : "SET synchronous_commit = off;",
      "SELECT pg_is_in_recovery()");
  RUNG_ASSIGN_OR_RETURN(const std::vector<Row> rows,
                        Finish(PQsendQuery(handle_.get(), setup.c_str())));
  // The connection string may have overridden target_session_attrs.
  return rows.back().Text(0) == "f" ? absl::OkStatus()
                                    : absl::UnavailableError("the server is a standby");
}

absl::StatusOr<std::vector<Row>> Database::Execute(
    const char* sql, std::initializer_list<std::string_view> parameters) {
  if (handle_ == nullptr) RUNG_RETURN_IF_ERROR(Connect());

  const size_t index = std::ranges::find(prepared_, sql) - prepared_.begin();
  const std::string name = absl::StrCat("rung_", index);
  if (index == prepared_.size()) {
    RUNG_RETURN_IF_ERROR(
        Finish(PQsendPrepare(handle_.get(), name.c_str(), sql, 0, nullptr)).status());
    prepared_.push_back(sql);
  }

  std::vector<const char*> values;
  std::vector<int> lengths;
  for (const std::string_view parameter : parameters) {
    values.push_back(parameter.empty() ? "" : parameter.data());  // A null pointer means NULL.
    lengths.push_back(parameter.size());
    AllowTimeFor(parameter.size());
  }
  const std::vector<int> formats(parameters.size(), kBinary);
  const int sent = PQsendQueryPrepared(handle_.get(), name.c_str(), parameters.size(),
                                       values.data(), lengths.data(), formats.data(), kBinary);
  PQsetSingleRowMode(handle_.get());  // So that each row earns its time as it arrives.
  return Finish(sent);
}

absl::StatusOr<std::vector<Row>> Database::Finish(int sent) {
  if (sent == 0) return absl::UnavailableError(LastError(handle_.get()));
  std::vector<Row> rows;
  // The commit comes after the last row, so only the end of the results means success.
  while (true) {
    RUNG_RETURN_IF_ERROR(AwaitResult());
    const std::unique_ptr<PGresult, decltype(&PQclear)> result(PQgetResult(handle_.get()), PQclear);
    if (warning_) return absl::UnavailableError(*warning_);
    if (result == nullptr) return rows;
    if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) {
      return absl::UnavailableError(MessageOf(result.get()));
    }
    for (int index = 0; index < PQntuples(result.get()); ++index) {
      rows.push_back(CopyRow(result.get(), index));
      AllowTimeFor(PQgetlength(result.get(), index, 0));
    }
  }
}

absl::Status Database::AwaitResult() {
  while (PQisBusy(handle_.get())) {
    const int unsent = PQflush(handle_.get());
    if (unsent < 0) return absl::UnavailableError(LastError(handle_.get()));
    pollfd socket{.fd = PQsocket(handle_.get()), .events = POLLIN};
    if (unsent > 0) socket.events |= POLLOUT;
    poll(&socket, 1, kPollMilliseconds);
    if (PQconsumeInput(handle_.get()) == 0) return absl::UnavailableError(LastError(handle_.get()));
    if (PQisBusy(handle_.get()) && Deadline::clock::now() >= deadline_) {
      return absl::UnavailableError("no answer in time");
    }
  }
  return absl::OkStatus();
}

void Database::AllowTimeFor(size_t bytes) {
  deadline_ += std::chrono::microseconds(bytes * 1'000'000 / kSlowestBytesPerSecond);
}

}  // namespace rung::storage::postgres

// Runs statements on the primary, each in a transaction of its own and within a deadline.
//
// The deadline is 2 s, connecting included, and 1 s more for every 4 MiB moved. Any failure or
// warning is Unavailable and drops the connection; the next call makes a new one. Whether a
// statement that failed took effect is unknown. Not thread-safe.

#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/postgres/connection_string.h"
#include "storage/postgres/dialer.h"

namespace rung::storage::postgres {

// Parameters and results are in PostgreSQL's binary format, in which text and bytea are as is.
std::string Bigint(uint64_t number);
std::string Boolean(bool value);

struct Row {
  uint64_t Bigint(size_t column) const;
  bool Boolean(size_t column) const;
  std::string Text(size_t column) const { return columns[column].value_or(""); }

  std::vector<std::optional<std::string>> columns;
};

class Database {
 public:
  enum class Commits {
    kReplicated,  // Wait for the disk and the synchronous standbys, whatever the server's default.
    kUnconfirmed,
  };

  // Connects at the first call.
  Database(ConnectionString target, Commits commits);
  Database(const Database&) = delete;

  // `sql` is prepared once for each connection and known by its address, so it must be a constant.
  absl::StatusOr<std::vector<Row>> Run(const char* sql,
                                       std::initializer_list<std::string_view> parameters = {});

  // For a statement that returns exactly one row.
  absl::StatusOr<Row> RunForRow(const char* sql,
                                std::initializer_list<std::string_view> parameters = {});

  const std::string& location() const { return location_; }

 private:
  absl::Status Connect();
  absl::StatusOr<std::vector<Row>> Execute(const char* sql,
                                           std::initializer_list<std::string_view> parameters);
  // Takes what a PQsend function returned, and waits until the server is ready for the next one.
  absl::StatusOr<std::vector<Row>> Finish(int sent);
  absl::Status AwaitResult();
  void AllowTimeFor(size_t bytes);

  const std::string location_;
  const Commits commits_;
  Dialer dialer_;
  Deadline deadline_;
  std::optional<std::string> warning_;
  std::vector<const char*> prepared_;  // A statement's name is its index.
  Handle handle_;
};

}  // namespace rung::storage::postgres

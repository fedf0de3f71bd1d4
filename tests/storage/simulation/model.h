// What one key of each type should hold, kept in standard containers.
//
// The model shares nothing with effects or snapshots: it writes and reads through commands, as a
// client does. So it notices state that is left out of both. A copy remembers an earlier moment.

#pragma once

#include <map>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "core/keyspace/keyspace.h"

namespace rung::storage {

class Model {
 public:
  // Makes one random change to both the keyspace and the model. Fails if the reply is wrong.
  absl::Status RunRandomCommand(Keyspace& keyspace, std::mt19937_64& random);

  // Fails, naming the type, unless the keyspace agrees with the model.
  absl::Status Check(Keyspace& keyspace);

 private:
  struct Entry {
    std::string member;
    double score;
    bool operator==(const Entry&) const = default;
  };
  struct Task {
    std::string payload;
    WallTime due;
    int priority;
    std::string group;  // Ordered.
    WallTime created;
    int number;  // In order of scheduling.
    int attempts = 0;
    std::string token;  // Empty unless it is leased.
  };
  struct Receipt {
    std::string reply;
    WallTime time;
  };

  void CatchUp(WallTime now);

  absl::Status ChangeSet(Keyspace& keyspace, const std::string& member, int number);
  absl::Status ExpireSet(Keyspace& keyspace, int hours);
  absl::Status IncrementOnce(Keyspace& keyspace, const std::string& member, int request);
  absl::Status SubmitScore(Keyspace& keyspace, const std::string& member, double score);
  absl::Status AdvanceTask(Keyspace& keyspace, const std::string& id, int number);
  absl::Status LeaseTask(Keyspace& keyspace);

  absl::Status CheckSets(Keyspace& keyspace) const;
  absl::Status CheckBoard(Keyspace& keyspace) const;
  absl::Status CheckQueue(Keyspace& keyspace) const;

  std::set<std::string> set_;
  std::optional<WallTime> set_expiry_;
  std::map<std::string, double> counts_;
  std::map<std::string, Receipt> receipts_;
  std::vector<Entry> board_;  // In rank order.
  std::map<std::string, Task> tasks_;
  int scheduled_ = 0;
};

}  // namespace rung::storage

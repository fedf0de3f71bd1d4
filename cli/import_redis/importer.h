// Makes sets and sorted sets in Rung equal to those in a Redis.
//
// Each is built under a staging name and then renamed, so readers see the old value or the whole
// new one, and an import that is cut short leaves no key half copied. The staging name follows from
// the key's, so the next import clears what was left.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cli/frame/connection.h"
#include "cli/import_redis/redis_source.h"
#include "cli/text/progress.h"
#include "rung/v1/batch.pb.h"

namespace rung::cli {

class RedisImporter {
 public:
  struct Options {
    std::string pattern = "*";
    bool keep_existing = false;
  };
  struct Totals {
    int64_t sets = 0;
    int64_t sorted_sets = 0;
    int64_t members = 0;
    int64_t skipped = 0;
    int64_t pruned = 0;
  };

  RedisImporter(RedisSource& redis, const Connection& rung, Options options);

  // Copies every key that matches the pattern, and names each that it skips on standard error.
  void Import();
  // Deletes Rung's sets and sorted sets that match the pattern, and that Redis does not have.
  void Prune();

  const Totals& totals() const { return totals_; }

 private:
  // A key whose rename is in the batch that has yet to be sent.
  struct Publication {
    RedisValue value;
    int64_t members;
    v1::KeyServiceExpireRequest* expire;  // Null if the key does not expire.
    int rename_index;
  };

  // Those of the keys that should be copied, not read yet.
  std::vector<RedisValue> Choose(std::span<const std::string> keys);
  void Copy(RedisValue& value);
  // Adds the page that was read last, and returns how many operations that took.
  size_t Stage(const RedisValue& value, const std::string& staging);
  void Publish(RedisValue value, int64_t members, const std::string& staging);
  void Count(const Publication& publication, const v1::Result& rename);
  void ClearStaging(const std::string& key);
  void Skip(const std::string& key, const std::string& reason);

  v1::Operation& AddOperation(size_t bytes);
  bool BatchIsFull() const;
  // Sends the operations added so far. Throws a Failure if any fails, unless it only found a board
  // or a queue in its way.
  v1::ExecuteResponse Flush();

  RedisSource& redis_;
  const Connection& rung_;
  const Options options_;
  Progress progress_;
  Totals totals_;
  v1::ExecuteRequest batch_;
  size_t batch_bytes_ = 0;
  std::vector<Publication> publications_;
};

}  // namespace rung::cli

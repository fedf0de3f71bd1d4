// Reads a running Redis in small steps, so that it goes on serving. Nothing here writes to it.
//
// Every method throws a Failure if Redis cannot be reached or refuses.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/import_redis/redis_url.h"

struct redisContext;
struct redisReply;

namespace rung::cli {

// A set or a sorted set, as far as it has been read.
struct RedisValue {
  std::string key;
  bool sorted = false;

  // The page that was read last. A set has no scores.
  std::vector<std::string> members;
  std::vector<double> scores;

  std::optional<std::chrono::milliseconds> time_to_live;
  std::chrono::steady_clock::time_point read_at;  // When time_to_live was asked for.
  bool vanished = false;  // It was deleted, or replaced by another type, since it was listed.
  std::string cursor = "0";

  bool on_last_page() const { return cursor == "0"; }
};

class RedisSource {
 public:
  explicit RedisSource(const RedisUrl& url);

  // The numbers of the other databases that hold keys.
  std::vector<std::string> OtherDatabases();

  // Visits the keys that match a glob, about a hundred at a time. A key may come twice.
  void ForEachKeyPage(std::string_view pattern,
                      const std::function<void(std::span<const std::string>)>& visit);

  // Redis's name for the type of each key: "set", "zset", "none" and so on.
  std::vector<std::string> Types(std::span<const std::string> keys);

  // Reads the next page of each value, in one round trip.
  void ReadPages(std::span<RedisValue> values);

 private:
  using Reply = std::unique_ptr<redisReply, void (*)(void*)>;

  void Send(const std::vector<std::string_view>& words);
  // An error reply is thrown, unless it begins with `expected_error`.
  Reply Receive(std::optional<std::string_view> expected_error = std::nullopt);
  Reply Call(const std::vector<std::string_view>& words);
  void CheckConnection() const;

  const RedisUrl url_;
  const std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
};

}  // namespace rung::cli

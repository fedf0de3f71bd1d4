// A delay queue on Redis: sorted sets of pending and leased ids, and a hash of payloads. Each step
// is one round trip, atomic and made of variadic calls. It does less than Rung: no attempts, and no
// tokens.
#include <hiredis/hiredis.h>

#include <string_view>

#include "bench/queue/clients.h"

namespace rung::bench {
namespace {

// ARGV: the time, the end of the lease, the most tasks.
constexpr std::string_view kLeaseScript = R"(
  local ids = redis.call('ZRANGE', KEYS[1], '-inf', ARGV[1], 'BYSCORE', 'LIMIT', 0, ARGV[3])
  if #ids == 0 then return {{}, {}} end
  local scored = {}
  for i, id in ipairs(ids) do
    scored[2 * i - 1] = ARGV[2]
    scored[2 * i] = id
  end
  redis.call('ZREMRANGEBYRANK', KEYS[1], 0, #ids - 1)
  redis.call('ZADD', KEYS[2], unpack(scored))
  return {ids, redis.call('HMGET', KEYS[3], unpack(ids))})";

using Words = std::vector<std::string_view>;
using Reply = std::unique_ptr<redisReply, decltype(&freeReplyObject)>;

std::string_view Text(const redisReply* reply) { return {reply->str, reply->len}; }

std::string MillisecondsFromNow(int64_t offset) {
  return std::to_string(Clock::now().time_since_epoch() / std::chrono::milliseconds(1) + offset);
}

class RedisClient final : public BatchClient {
 public:
  explicit RedisClient(int port) : redis_(redisConnect("127.0.0.1", port), redisFree) {}

  void AddBacklog(int tasks) override {
    std::vector<std::string> ids(kBatchTasks);
    for (int added = 0; added < tasks;) {
      for (std::string& id : ids) id = "later" + std::to_string(added++);
      Schedule(ids, 86'400'000);
    }
  }

  void Cycle(const std::vector<std::string>& ids, const Arrived& arrived) override {
    Schedule(ids, 0);
    const Reply leased = Send(
        {{"EVALSHA", lease_, "3", "rung-bench:pending", "rung-bench:leased", "rung-bench:payloads",
          MillisecondsFromNow(0), MillisecondsFromNow(30'000), std::to_string(kBatchTasks)}});
    Expect(leased->element[0]->elements == kBatchTasks, "too few deliveries");
    Words release = {"ZREM", "rung-bench:leased"};
    Words discard = {"HDEL", "rung-bench:payloads"};
    for (int i = 0; i < kBatchTasks; ++i) {
      Expect(Text(leased->element[1]->element[i]) == kPayload, "wrong payload");
      const std::string_view id = Text(leased->element[0]->element[i]);
      release.push_back(id);
      discard.push_back(id);
      arrived(id);
    }
    Expect(Transact(release, discard) == kBatchTasks, "ack refused");
  }

 private:
  void Schedule(const std::vector<std::string>& ids, int64_t delay_ms) {
    const std::string due = MillisecondsFromNow(delay_ms);
    Words enqueue = {"ZADD", "rung-bench:pending", "NX"};
    Words store = {"HSET", "rung-bench:payloads"};
    for (const std::string& id : ids) {
      enqueue.insert(enqueue.end(), {due, id});
      store.insert(store.end(), {id, kPayload});
    }
    Expect(Transact(enqueue, store) == kBatchTasks, "too few scheduled");
  }

  // Returns the count that the first command gives.
  int64_t Transact(const Words& first, const Words& second) {
    return Send({{"MULTI"}, first, second, {"EXEC"}})->element[0]->integer;
  }

  void Append(const Words& words) {
    std::vector<const char*> starts;
    std::vector<size_t> sizes;
    for (const std::string_view word : words) {
      starts.push_back(word.data());
      sizes.push_back(word.size());
    }
    redisAppendCommandArgv(redis_.get(), std::ssize(words), starts.data(), sizes.data());
  }

  // As a pipeline. Returns the last reply.
  Reply Send(std::initializer_list<Words> commands) {
    for (const Words& words : commands) Append(words);
    Reply reply(nullptr, freeReplyObject);
    for (size_t i = 0; i < commands.size(); ++i) {
      void* raw = nullptr;
      Expect(redisGetReply(redis_.get(), &raw) == REDIS_OK, redis_->errstr);
      reply.reset(static_cast<redisReply*>(raw));
      if (reply->type == REDIS_REPLY_ERROR) throw std::runtime_error(reply->str);
    }
    return reply;
  }

  std::unique_ptr<redisContext, decltype(&redisFree)> redis_;
  const std::string lease_ = Send({{"SCRIPT", "LOAD", kLeaseScript}})->str;
};

}  // namespace

std::unique_ptr<BatchClient> RedisBatchClient(int port) {
  return std::make_unique<RedisClient>(port);
}

}  // namespace rung::bench

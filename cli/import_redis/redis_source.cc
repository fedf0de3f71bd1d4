#include "cli/import_redis/redis_source.h"

#include <hiredis/hiredis.h>

#include <cstdlib>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "cli/text/failure.h"

namespace rung::cli {
namespace {

constexpr timeval kRedisTimeout = {.tv_sec = 30};

std::string TextOf(const redisReply& reply) { return {reply.str, reply.len}; }

// Splits a reply of the SCAN family into its items and the next cursor.
std::vector<std::string> ScannedItems(const redisReply& reply, std::string& cursor) {
  if (reply.elements != 2) throw Failure("the server does not answer a scan as Redis does");
  cursor = TextOf(*reply.element[0]);
  std::vector<std::string> items;
  for (const redisReply* item : std::span(reply.element[1]->element, reply.element[1]->elements)) {
    items.push_back(TextOf(*item));
  }
  return items;
}

void StorePage(std::vector<std::string> items, RedisValue& value) {
  value.members.clear();
  value.scores.clear();
  for (size_t i = 0; i < items.size(); ++i) {
    if (value.sorted && i % 2 == 1) {
      value.scores.push_back(std::strtod(items[i].c_str(), nullptr));
    } else {
      value.members.push_back(std::move(items[i]));
    }
  }
}

}  // namespace

RedisSource::RedisSource(const RedisUrl& url)
    : url_(url),
      context_(redisConnectWithTimeout(url.host.c_str(), url.port, kRedisTimeout), redisFree) {
  CheckConnection();
  redisSetTimeout(context_.get(), kRedisTimeout);
  if (!url.user.empty()) {
    Call({"AUTH", url.user, url.password});
  } else if (!url.password.empty()) {
    Call({"AUTH", url.password});
  }
  if (url.database != 0) Call({"SELECT", std::to_string(url.database)});
}

std::vector<std::string> RedisSource::OtherDatabases() {
  Send({"INFO", "keyspace"});
  const std::string info = TextOf(*Receive(/*expected_error=*/"NOPERM"));
  std::vector<std::string> numbers;
  for (const absl::string_view line : absl::StrSplit(info, '\n')) {
    const std::string name(line.substr(0, line.find(':')));
    if (name.starts_with("db") && name != absl::StrFormat("db%d", url_.database)) {
      numbers.push_back(name.substr(2));
    }
  }
  return numbers;
}

void RedisSource::ForEachKeyPage(std::string_view pattern,
                                 const std::function<void(std::span<const std::string>)>& visit) {
  std::string cursor = "0";
  do {
    visit(ScannedItems(*Call({"SCAN", cursor, "MATCH", pattern, "COUNT", "100"}), cursor));
  } while (cursor != "0");
}

std::vector<std::string> RedisSource::Types(std::span<const std::string> keys) {
  for (const std::string& key : keys) Send({"TYPE", key});
  std::vector<std::string> types(keys.size());
  for (std::string& type : types) type = TextOf(*Receive());
  return types;
}

void RedisSource::ReadPages(std::span<RedisValue> values) {
  for (RedisValue& value : values) {
    value.read_at = std::chrono::steady_clock::now();
    Send({value.sorted ? "ZSCAN" : "SSCAN", value.key, value.cursor, "COUNT", "1000"});
    Send({"PTTL", value.key});
  }
  for (RedisValue& value : values) {
    const Reply page = Receive(/*expected_error=*/"WRONGTYPE");
    const std::chrono::milliseconds left(Receive()->integer);  // -1: for ever; -2: no such key.
    value.time_to_live = left.count() >= 0 ? std::optional(left) : std::nullopt;
    value.vanished = page->type == REDIS_REPLY_ERROR || left.count() == -2;
    if (value.vanished) continue;
    const bool first_page = value.cursor == "0";
    StorePage(ScannedItems(*page, value.cursor), value);
    value.vanished = first_page && value.on_last_page() && value.members.empty();
  }
}

void RedisSource::Send(const std::vector<std::string_view>& words) {
  std::vector<const char*> starts;
  std::vector<size_t> sizes;
  for (const std::string_view word : words) {
    starts.push_back(word.data());
    sizes.push_back(word.size());
  }
  redisAppendCommandArgv(context_.get(), words.size(), starts.data(), sizes.data());
}

RedisSource::Reply RedisSource::Receive(std::optional<std::string_view> expected_error) {
  void* received = nullptr;
  redisGetReply(context_.get(), &received);
  Reply reply(static_cast<redisReply*>(received), freeReplyObject);
  CheckConnection();
  if (reply->type != REDIS_REPLY_ERROR) return reply;

  const std::string error = TextOf(*reply);
  if (expected_error && error.starts_with(*expected_error)) return reply;
  if (error.starts_with("NOAUTH")) {
    throw Failure("Redis asks for a password; put it in the URL or in REDISCLI_AUTH");
  }
  throw Failure("Redis refused: " + error);
}

RedisSource::Reply RedisSource::Call(const std::vector<std::string_view>& words) {
  Send(words);
  return Receive();
}

void RedisSource::CheckConnection() const {
  if (context_->err == 0) return;
  throw Failure(absl::StrFormat("no answer from Redis at %s:%d (%s); check the URL and run again",
                                url_.host, url_.port, context_->errstr),
                ExitCode::kUnavailable);
}

}  // namespace rung::cli

#include <hiredis/hiredis.h>
#include <poll.h>

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "bench/load/client.h"

namespace rung::bench {
namespace {

// Each slot is a connection, and a batch is a pipeline.
class RedisClient final : public Client {
 public:
  explicit RedisClient(const Options& options) : options_(options), workload_(options) {
    Expect(!options.client.tls, "TLS needs --protocol grpc");
    Expect(!options.server().starts_with("unix:"), "a Unix socket needs --protocol grpc");
    const size_t colon = options.server().rfind(':');
    const std::string host =
        absl::StrReplaceAll(options.server().substr(0, colon), {{"[", ""}, {"]", ""}});
    const int port = std::atoi(options.server().substr(colon + 1).c_str());
    for (int slot = 0; slot < options.in_flight; ++slot) {
      redisContext* context = redisConnect(host.c_str(), port);
      connections_.push_back({{context, redisFree}});
      Expect(context->err == 0, context->errstr);
      redisSetTimeout(context, absl::ToTimeval(absl::FromChrono(options.client.timeout)));
      const std::string& token = options.client.token;
      if (!token.empty()) Ask(*context, "AUTH %s", token.c_str());
      sockets_.push_back({context->fd, POLLIN});
    }
  }

  std::optional<std::string> FindRealData() override {
    redisContext& context = *connections_.front().context;
    const char* key = options_.key.c_str();
    if (Ask(context, "EXISTS %s", key)->integer == 0) return std::nullopt;
    bool has_members = false;
    std::string cursor = "0";
    do {
      const Reply page = Ask(context, "ZSCAN %s %s COUNT 1000", key, cursor.c_str());
      const redisReply& members_and_scores = *page->element[1];
      for (size_t i = 0; i < members_and_scores.elements; i += 2) {
        const redisReply& name = *members_and_scores.element[i];
        const std::string member(name.str, name.len);
        if (!Workload::IsMadeUp(member)) return "the member " + member;
        has_members = true;
      }
      cursor = page->element[0]->str;
    } while (cursor != "0");
    // Only a board exists with no members, and this port cannot see its other seasons.
    return has_members ? std::nullopt : std::optional<std::string>("a board");
  }

  void Send(int slot, int operations) override {
    std::string pipeline;
    for (int i = 0; i < operations; ++i) AppendOperation(pipeline);
    redisContext* context = connections_[slot].context.get();
    connections_[slot].replies_owed = operations;
    redisAppendFormattedCommand(context, pipeline.data(), pipeline.size());
    for (int sent = 0; sent == 0;) {
      Expect(redisBufferWrite(context, &sent) == REDIS_OK, context->errstr);
    }
  }

  std::optional<int> Receive(Clock::time_point deadline) override {
    if (!AnyReadable()) {
      const int64_t nanos =
          options_.spin ? 0 : std::max<int64_t>(0, (deadline - Clock::now()).count());
      const timespec wait{nanos / 1'000'000'000, nanos % 1'000'000'000};
      ppoll(sockets_.data(), sockets_.size(), &wait, nullptr);
    }
    for (size_t slot = 0; slot < sockets_.size(); ++slot) {
      if (std::exchange(sockets_[slot].revents, 0) != 0 && Read(connections_[slot])) return slot;
    }
    return std::nullopt;
  }

 private:
  struct Connection {
    std::unique_ptr<redisContext, decltype(&redisFree)> context;
    int replies_owed = 0;
  };

  using Reply = std::unique_ptr<redisReply, decltype(&freeReplyObject)>;

  // Sends one command and waits for it. Only for use before the load starts.
  template <typename... Words>
  static Reply Ask(redisContext& context, const char* format, Words... words) {
    Reply reply(static_cast<redisReply*>(redisCommand(&context, format, words...)),
                freeReplyObject);
    Expect(reply != nullptr, context.errstr);
    Expect(reply->type != REDIS_REPLY_ERROR, {reply->str, static_cast<size_t>(reply->len)});
    return reply;
  }

  static void Append(std::string& out, std::initializer_list<std::string_view> words) {
    absl::StrAppendFormat(&out, "*%d\r\n", words.size());
    for (const std::string_view word : words) {
      absl::StrAppendFormat(&out, "$%d\r\n%s\r\n", word.size(), word);
    }
  }

  void AppendOperation(std::string& out) {
    const Work work = workload_.NextWork();
    if (work == Work::kTop) {
      Append(out, {"ZREVRANGE", options_.key, "0", std::to_string(options_.top - 1), "WITHSCORES"});
    } else if (work == Work::kRank) {
      Append(out, {"ZREVRANK", options_.key, workload_.NextMember()});
    } else {
      const std::string_view member = workload_.NextMember();
      Append(out, {"ZADD", options_.key, std::to_string(workload_.NextScore()), member});
    }
  }

  bool AnyReadable() const {
    return std::any_of(sockets_.begin(), sockets_.end(), [](pollfd s) { return s.revents != 0; });
  }

  // Returns whether that was the last of the replies.
  bool Read(Connection& connection) const {
    redisContext* context = connection.context.get();
    Expect(redisBufferRead(context) == REDIS_OK, context->errstr);
    for (void* reply = nullptr; connection.replies_owed > 0; --connection.replies_owed) {
      Expect(redisGetReplyFromReader(context, &reply) == REDIS_OK, context->errstr);
      if (reply == nullptr) return false;
      const std::unique_ptr<void, decltype(&freeReplyObject)> owner(reply, freeReplyObject);
      if (options_.check) Check(*static_cast<redisReply*>(reply));
    }
    return true;
  }

  void Check(const redisReply& reply) const {
    Expect(reply.type != REDIS_REPLY_ERROR, {reply.str, static_cast<size_t>(reply.len)});
    if (options_.work == Work::kTop || reply.type == REDIS_REPLY_ARRAY) {
      Expect(
          reply.elements == 2 * std::min(options_.top, options_.members) &&
              std::atof(reply.element[1]->str) >= std::atof(reply.element[reply.elements - 1]->str),
          "the top is short or out of order; run --work fill first");
    } else {
      Expect(reply.type == REDIS_REPLY_INTEGER, "a member has no rank; run --work fill first");
    }
  }

  const Options& options_;
  Workload workload_;
  std::vector<Connection> connections_;
  std::vector<pollfd> sockets_;
};

}  // namespace

std::unique_ptr<Client> ConnectRedis(const Options& options) {
  return std::make_unique<RedisClient>(options);
}

}  // namespace rung::bench

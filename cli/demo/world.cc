#include "cli/demo/world.h"

#include <google/protobuf/text_format.h>

#include <algorithm>
#include <cassert>

#include "absl/strings/str_cat.h"

namespace rung::cli::demo {
namespace {

template <typename Message>
Message FromText(const std::string& text) {
  Message message;
  [[maybe_unused]] const bool parsed =
      google::protobuf::TextFormat::ParseFromString(text, &message);
  assert(parsed);
  return message;
}

bool Exists(const Connection& server, const std::string& key) {
  v1::KeyServiceDescribeRequest request;
  request.set_key(key);
  return !server.Call(request).type().empty();
}

std::vector<std::string> OwnedKeys(const Connection& server, const Keys& keys) {
  v1::SetServiceMembersRequest request;
  request.set_key(keys.owned);
  const v1::SetServiceMembersResponse listed = server.AllPages(request);
  std::vector<std::string> owned = keys.All();
  std::erase_if(owned, [&](const std::string& key) {
    return std::ranges::find(listed.members(), key) == listed.members().end();
  });
  return owned;
}

// Returns whether the demo owned nothing before.
bool ClaimKeys(const Connection& server, const Keys& keys) {
  const std::vector<std::string> owned = OwnedKeys(server, keys);
  v1::SetServiceAddRequest claim;
  claim.set_key(keys.owned);
  for (const std::string& key : keys.All()) {
    if (std::ranges::find(owned, key) == owned.end() && Exists(server, key)) {
      throw Failure(key +
                    " exists, and the demo did not make it. Choose other names with --prefix.");
    }
    claim.add_members(key);
  }
  server.Call(claim);
  return owned.empty();
}

void CreateBoards(const Connection& server, const Keys& keys) {
  const auto create = [&](const std::string& name, const std::string& settings) {
    if (Exists(server, name)) return;
    v1::CreateBoardRequest request;
    v1::Board& board = *request.mutable_board() = FromText<v1::Board>(settings);
    board.set_name(name);
    if (board.has_league()) board.mutable_seasons()->set_close_queue(keys.rewards);
    server.Call(request);
  };
  create(keys.league, R"(
      mode: SCORE_MODE_INCREMENT
      seasons { calendar { cron: "*/10 * * * *" } }
      league {
        cohort_size: 20
        tiers { name: "Bronze" promote: 7 }
        tiers { name: "Silver" promote: 5 demote: 4 }
        tiers { name: "Gold" promote: 3 demote: 4 }
        tiers { name: "Diamond" demote: 5 }
      })");
  create(keys.clan_war, R"(
      mode: SCORE_MODE_INCREMENT teams: true seasons { calendar { period: PERIOD_WEEKLY } })");
  create(keys.kills, R"(
      mode: SCORE_MODE_INCREMENT rank_style: RANK_STYLE_COMPETITION
      seasons { calendar { period: PERIOD_DAILY } rolling: 7 })");
  create(keys.high_scores, "min_score: 0");
  for (int level = 1; level <= Keys::kLevels; ++level) {
    create(keys.Level(level), "order: ORDER_ASCENDING tiebreakers: ORDER_ASCENDING");
  }
}

void CreateQueues(const Connection& server, const Keys& keys) {
  const auto create = [&](const std::string& name, const std::string& settings) {
    if (Exists(server, name)) return;
    v1::UpdateQueueRequest request;
    request.set_queue(name);
    *request.mutable_settings() = FromText<v1::QueueSettings>(settings);
    server.Call(request);
  };
  create(keys.purchases, "max_attempts: 3 ordered: true dedupe_window { seconds: 300 }");
  create(keys.push, "rate_limit: 50 rate_burst: 20 drop_expired: true");
  create(keys.rewards, "dedupe_window { seconds: 600 }");

  for (
      const char* series : {
          R"(id: "refill-energy" repeat { interval { seconds: 15 } })",
          R"(id: "rotate-shop" repeat { calendar { cron: "*/5 * * * *" } })",
          R"(id: "daily-quests" repeat { calendar { local_time: "04:00" time_zone: "Asia/Tokyo" } })",
          R"(id: "weekly-digest" repeat { calendar { period: PERIOD_WEEKLY local_time: "09:00" } })",
      }) {
    auto request = FromText<v1::ScheduleRequest>(series);
    request.set_queue(keys.jobs);
    request.set_on_conflict(v1::ON_CONFLICT_KEEP);
    server.Call(request);
  }
}

}  // namespace

std::string Keys::Level(int number) const { return absl::StrCat(prefix, "speedrun:", number); }

std::vector<std::string> Keys::All() const {
  std::vector<std::string> all = {owned,  league,     clan_war,    high_scores, kills,
                                  chests, jobs,       purchases,   push,        rewards,
                                  online, moderators, matchmaking, trending};
  for (int level = 1; level <= kLevels; ++level) all.push_back(Level(level));
  return all;
}

bool CreateWorld(const Connection& server, const Keys& keys) {
  const bool first_run = ClaimKeys(server, keys);
  CreateQueues(server, keys);
  CreateBoards(server, keys);
  return first_run;
}

int64_t DeleteWorld(const Connection& server, const Keys& keys) {
  v1::KeyServiceDeleteRequest request;
  for (const std::string& key : OwnedKeys(server, keys)) request.add_keys(key);
  return request.keys().empty() ? 0 : server.Call(request).deleted();
}

}  // namespace rung::cli::demo

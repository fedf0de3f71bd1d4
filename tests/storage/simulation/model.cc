#include "tests/storage/simulation/model.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "core/board/scores/read_commands.h"
#include "core/board/scores/score_commands.h"
#include "core/keys/commands.h"
#include "core/members/commands.h"
#include "core/queue/control/queue_commands.h"
#include "core/queue/tasks/lease_commands.h"
#include "core/queue/tasks/task_commands.h"
#include "core/set/commands.h"
#include "core/sorted_set/commands.h"

namespace rung::storage {
namespace {

constexpr std::string_view kSetKey = "model/set";
constexpr std::string_view kCountsKey = "model/counts";
constexpr std::string_view kBoardKey = "model/board";
constexpr std::string_view kQueueKey = "model/queue";
constexpr std::string_view kWorker = "the model's worker";
constexpr Duration kTaskLife = std::chrono::days(3'650);
constexpr int kNameCount = 12;

std::string ModelName(uint64_t number) { return absl::StrCat("m", number % kNameCount); }

absl::Status Agrees(bool agrees, const char* subject) {
  return agrees ? absl::OkStatus()
                : absl::InternalError(absl::StrCat("the model disagrees about ", subject));
}

}  // namespace

absl::Status Model::RunRandomCommand(Keyspace& keyspace, std::mt19937_64& random) {
  CatchUp(keyspace.now().wall);
  const std::string name = ModelName(random());
  const int number = static_cast<int>(random() % 100);
  const uint64_t choice = random() % 20;
  if (choice < 4) return ChangeSet(keyspace, name, number);
  if (choice < 5) return ExpireSet(keyspace, 1 + number);
  if (choice < 9) return IncrementOnce(keyspace, name, number % 3);
  if (choice < 13) return SubmitScore(keyspace, name, number % 3);
  if (choice < 18) return AdvanceTask(keyspace, name, number);
  return LeaseTask(keyspace);
}

absl::Status Model::Check(Keyspace& keyspace) {
  CatchUp(keyspace.now().wall);
  RUNG_RETURN_IF_ERROR(CheckSets(keyspace));
  RUNG_RETURN_IF_ERROR(CheckBoard(keyspace));
  return CheckQueue(keyspace);
}

void Model::CatchUp(WallTime now) {
  if (set_expiry_ && *set_expiry_ <= now) set_.clear();
  if (set_.empty()) set_expiry_.reset();
}

absl::Status Model::ChangeSet(Keyspace& keyspace, const std::string& member, int number) {
  const std::string_view members[] = {member};
  if (number < 30) {
    return Agrees(
        Execute(RemoveMembers<Set>{kSetKey, members}, keyspace).value() == set_.erase(member),
        "a set");
  }
  const size_t added = set_.insert(member).second ? 1 : 0;
  return Agrees(Execute(SetAdd{kSetKey, members}, keyspace).value() == added, "a set");
}

absl::Status Model::ExpireSet(Keyspace& keyspace, int hours) {
  set_expiry_ = keyspace.now().wall + std::chrono::hours(hours);
  return Execute(ExpireKey{kSetKey, *set_expiry_}, keyspace).status();
}

// Request ids come from a small pool, so many of these are repeats.
absl::Status Model::IncrementOnce(Keyspace& keyspace, const std::string& member, int request) {
  const WallTime now = keyspace.now().wall;
  const std::string id = absl::StrCat(member, "/", request);
  const RequestId request_id{.caller = "model", .id = id, .fingerprint = id.size()};
  RUNG_ASSIGN_OR_RETURN(const auto first_reply, keyspace.receipts().Find(request_id));
  const auto known = receipts_.find(id);
  if (first_reply) {
    return Agrees(known != receipts_.end() && known->second.reply == *first_reply, "a request id");
  }
  RUNG_RETURN_IF_ERROR(
      Agrees(known == receipts_.end() || now - known->second.time >= std::chrono::minutes(10),
             "a request id"));

  RUNG_ASSIGN_OR_RETURN(const auto count,
                        Execute(SortedSetIncrement{kCountsKey, member, 1}, keyspace));
  receipts_[id] = {absl::StrCat(++counts_[member]), now};
  keyspace.receipts().Add(request_id, receipts_[id].reply, keyspace.now());
  return Agrees(count == counts_[member], "a sorted set");
}

absl::Status Model::SubmitScore(Keyspace& keyspace, const std::string& member, double score) {
  if (std::count(board_.begin(), board_.end(), Entry{member, score}) == 0) {
    std::erase_if(board_, [&](const Entry& entry) { return entry.member == member; });
    const auto below = std::find_if(board_.begin(), board_.end(),
                                    [&](const Entry& entry) { return entry.score < score; });
    board_.insert(below, {member, score});
  }
  RUNG_RETURN_IF_ERROR(
      Execute(AddScore{kBoardKey, member, score, ScoreMode::kSet}, keyspace).status());
  return CheckBoard(keyspace);
}

// Schedules a task that is missing, and acks or nacks one that is leased.
absl::Status Model::AdvanceTask(Keyspace& keyspace, const std::string& id, int number) {
  const WallTime now = keyspace.now().wall;
  const auto found = tasks_.find(id);
  if (found == tasks_.end()) {
    const Task& task = tasks_[id] = {absl::StrCat("payload ", number),
                                     now + std::chrono::seconds(number),
                                     1 + number % 5,
                                     absl::StrCat("group ", number % 3),
                                     now,
                                     ++scheduled_};
    RUNG_RETURN_IF_ERROR(Execute(UpdateQueue{kQueueKey, {.ordered = true}}, keyspace).status());
    return Execute(ScheduleTask{.queue = kQueueKey,
                                .id = id,
                                .payload = task.payload,
                                .due = task.due,
                                .priority = task.priority,
                                .group = task.group,
                                .expire_after = kTaskLife,
                                .headers = {{"id", id}}},
                   keyspace)
        .status();
  }
  const std::string token = std::exchange(found->second.token, {});
  if (token.empty()) return absl::OkStatus();
  const TokenCommand tokens{{LeaseToken::Parse("token", token).value()}};
  TokenCommand::Result outcomes;
  if (number < 50 || found->second.attempts > 2) {
    tasks_.erase(found);
    outcomes = Execute(AckTasks{tokens}, keyspace).value();
  } else {
    found->second.due = now + std::chrono::seconds(1);
    outcomes = Execute(NackTasks{tokens, "failed", std::chrono::seconds(1)}, keyspace).value();
  }
  return Agrees(outcomes.front() == AckOutcome::kDone, "a token");
}

// The lease is longer than any run of the simulation, by the steady clock.
absl::Status Model::LeaseTask(Keyspace& keyspace) {
  const PopDue pop{{kQueueKey}, kNameCount, std::chrono::hours(6), kWorker};
  RUNG_ASSIGN_OR_RETURN(const std::vector<Delivery> deliveries, Execute(pop, keyspace));
  const auto place = [](const Task* task) {
    return std::tuple(task->attempts == 0, task->due, task->number);
  };
  std::map<std::string, const Task*> heads;
  for (const auto& [id, task] : tasks_) {
    const Task*& head = heads[task.group];
    if (head == nullptr || place(&task) < place(head)) head = &task;
  }
  std::erase_if(heads, [&](const auto& head) {
    return !head.second->token.empty() || head.second->due > keyspace.now().wall;
  });
  RUNG_RETURN_IF_ERROR(Agrees(deliveries.size() == heads.size(), "which groups may run"));
  int priority = 1;
  for (const Delivery& delivery : deliveries) {
    Task& task = tasks_[delivery.task.id];
    RUNG_RETURN_IF_ERROR(Agrees(heads[task.group] == &task && task.priority >= priority, "order"));
    priority = task.priority;
    task.token = delivery.token;
    ++task.attempts;
  }
  return CheckQueue(keyspace);
}

absl::Status Model::CheckSets(Keyspace& keyspace) const {
  for (int number = 0; number < kNameCount; ++number) {
    const std::string name = ModelName(number);
    const std::string_view members[] = {name};
    const auto in_set = Execute(FindMembers<Set>{kSetKey, members}, keyspace).value()[0];
    RUNG_RETURN_IF_ERROR(Agrees(in_set.has_value() == set_.contains(name), "a set"));
    const auto count = Execute(FindMembers<SortedSet>{kCountsKey, members}, keyspace).value()[0];
    RUNG_RETURN_IF_ERROR(
        Agrees(counts_.contains(name) ? count == counts_.at(name) : !count, "a sorted set"));
  }
  const std::optional<KeyDescription> set = Execute(DescribeKey{kSetKey}, keyspace).value();
  const auto expiry = set && set->expiry ? std::optional(set->expiry->time) : std::nullopt;
  return Agrees(expiry == set_expiry_, "an expiry");
}

absl::Status Model::CheckBoard(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const EntryPage top, Execute(TopN{kBoardKey, kNameCount}, keyspace));
  std::vector<Entry> entries;
  entries.reserve(top.entries.size());
  for (const BoardEntry& entry : top.entries) entries.push_back({entry.member, entry.score});
  return Agrees(entries == board_, "a board");
}

absl::Status Model::CheckQueue(Keyspace& keyspace) const {
  for (int number = 0; number < kNameCount; ++number) {
    const std::string id = ModelName(number);
    const absl::StatusOr<rung::Task> real = Execute(GetTask{kQueueKey, id}, keyspace);
    RUNG_RETURN_IF_ERROR(Agrees(real.ok() == tasks_.contains(id), "which tasks exist"));
    if (!real.ok()) continue;
    const Task& task = tasks_.at(id);
    const TaskState state = task.token.empty() ? TaskState::kPending : TaskState::kLeased;
    RUNG_RETURN_IF_ERROR(Agrees(real->payload == task.payload && real->due == task.due &&
                                    real->attempts == task.attempts && real->state == state,
                                "a task"));
    const TaskHeaders::Header headers[] = {{"id", id}};
    const TaskOptions options{static_cast<Priority>(task.priority), task.group, kTaskLife,
                              TaskHeaders(headers, "")};
    RUNG_RETURN_IF_ERROR(Agrees(real->options == options && real->expires, "a task's options"));
    const auto by_the_worker = [](const FailedAttempt& failure) {
      return failure.worker == kWorker;
    };
    const int failures = task.attempts - (task.token.empty() ? 0 : 1);
    RUNG_RETURN_IF_ERROR(
        Agrees(real->created == task.created &&
                   std::ranges::count_if(real->failures, by_the_worker) == failures,
               "a task's history"));
  }
  return absl::OkStatus();
}

}  // namespace rung::storage

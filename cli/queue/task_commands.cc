#include <iostream>
#include <map>

#include "absl/strings/str_cat.h"
#include "cli/frame/calendar.h"
#include "cli/queue/commands.h"
#include "cli/queue/common.h"

namespace rung::cli {
namespace {

std::string FormatRepeat(const v1::Repeat& repeat) {
  if (repeat.has_calendar()) return FormatCalendar(repeat.calendar());
  return repeat.has_interval() ? "every " + FormatDuration(repeat.interval()) : "";
}

// Empty for the default, so that a queue without priorities gets no column for them.
std::string FormatPriority(const v1::Task& task) {
  return task.priority() == 3 ? "" : std::to_string(task.priority());
}

template <typename Tasks>
Table TaskTable(const Tasks& tasks) {
  Table table({{"ID"},
               {"STATE"},
               {"DUE"},
               {"ATTEMPTS", Align::kRight},
               {"PRIORITY", Align::kRight},
               {"GROUP"},
               {"WORKER"},
               {"REPEATS"},
               {"ERROR"}});
  for (const v1::Task& task : tasks) {
    table.AddRow({task.id(), EnumWord(task.state()), FormatTime(task.due_time()),
                  FormatCount(task.attempts()), FormatPriority(task), task.group(), task.worker(),
                  FormatRepeat(task.repeat()), task.last_error()});
  }
  return table;
}

std::string FormatFailure(const v1::TaskFailure& failure) {
  std::string text = failure.has_time() ? FormatTime(failure.time()) : "";
  if (failure.attempt() != 0) text += ", attempt " + FormatCount(failure.attempt());
  if (!failure.worker().empty()) text += ", by " + failure.worker();
  return text.empty() ? failure.error() : text + ": " + failure.error();
}

Table TaskDetails(const v1::Task& task) {
  std::vector<std::pair<std::string, std::string>> fields{
      {"id", task.id()},
      {"state", EnumWord(task.state())},
      {"worker", task.worker()},
      {"priority", FormatPriority(task)},
      {"group", task.group()},
      {"created", FormatTime(task.create_time())},
      {"due", FormatTime(task.due_time())},
      {"expires", task.has_expire_time() ? FormatTime(task.expire_time()) : ""},
      {"finished", task.has_finish_time() ? FormatTime(task.finish_time()) : ""},
      {"attempts", FormatCount(task.attempts())},
      {"repeats", FormatRepeat(task.repeat())},
      {"next runs", FormatTimes(task.next_times())}};
  for (const v1::TaskFailure& failure : task.failures()) {
    fields.emplace_back("failure", FormatFailure(failure));
  }
  for (const auto& [name, value] :
       std::map<std::string, std::string>(task.headers().begin(), task.headers().end())) {
    fields.emplace_back("header", absl::StrCat(name, "=", value));
  }
  fields.emplace_back("payload", task.payload());
  return Fields(fields);
}

Table TaskTable(const v1::Task& task) { return TaskTable(std::array{task}); }

template <typename Request>
CLI::Option* AddDueTime(CLI::App& command, Request& request) {
  return AddParsed(command, "--at", "TIME", "When it is due, as 2030-01-31T18:00:00Z",
                   [&](const std::string& text) { *request.mutable_due_time() = ParseTime(text); });
}

std::string ReadPayload() {
  constexpr size_t kLimit = 1 << 20;
  std::string payload(kLimit + 1, '\0');
  payload.resize(std::cin.read(payload.data(), std::ssize(payload)).gcount());
  if (payload.size() > kLimit) throw Failure("the payload is over the limit of 1 MiB");
  return payload;
}

struct ScheduleCommand {
  v1::ScheduleRequest request;
  v1::OnConflict on_conflict{};
  std::optional<google::protobuf::Duration> every;
  std::optional<v1::Calendar> calendar;
  std::vector<std::string> headers;

  void Declare(CLI::App& command) {
    AddQueueArgument(command, request);
    command.add_option("PAYLOAD", *request.mutable_payload(), "Any bytes; - reads standard input")
        ->required();
    AddDurationField(command, "--in", request, &v1::ScheduleRequest::mutable_delay,
                     "How long from now it is due, as 5s or 1h30m")
        ->excludes(AddDueTime(command, request));
    AddText(command, "--id", *request.mutable_id(), "Its id, if not a generated one");
    AddEnum(command, "--on-conflict", on_conflict, "What to do if the id is taken");
    AddParsed(command, "--priority", "N", "From 1, which goes first, to 5 (default: 3)",
              [this](const std::string& text) { request.set_priority(ParseCount(text)); });
    AddNonEmpty(command, "--group", *request.mutable_group(),
                "Such as a player; groups take turns");
    AddDurationField(command, "--expire-after", request, &v1::ScheduleRequest::mutable_expire_after,
                     "How long after it is due an attempt may still start");
    AddRepeated(command, "--header", 1, "NAME=VALUE", headers, "Delivered with the task");
    AddDuration(command, "--every", every, "Repeat at this interval");
    AddCalendar(command, calendar);
  }

  void Run(const Connection& server, const Output& output) {
    if (every && calendar) {
      throw Failure("repeat by --every or by a calendar, not both", ExitCode::kUsage);
    }
    if (every) *request.mutable_repeat()->mutable_interval() = *every;
    if (calendar) RequirePeriod(*calendar);
    if (calendar) *request.mutable_repeat()->mutable_calendar() = *calendar;
    if (request.payload() == "-") request.set_payload(ReadPayload());
    request.set_on_conflict(on_conflict);
    for (const std::string& header : headers) {
      const size_t equals = header.find('=');
      if (equals == std::string::npos) throw Failure("--header takes NAME=VALUE", ExitCode::kUsage);
      (*request.mutable_headers())[header.substr(0, equals)] = header.substr(equals + 1);
    }
    AddOwnTrace(request);

    const auto reply = server.Call(request);
    output.Show(reply, TaskTable(reply.task()));
    if (reply.task().repeat().has_calendar()) {
      output.Remark("Next runs: " + FormatTimes(reply.task().next_times()));
    }
    if (reply.outcome() == v1::SCHEDULE_OUTCOME_KEPT) output.Remark("Kept the existing task");
    if (reply.outcome() == v1::SCHEDULE_OUTCOME_DEFERRED) {
      output.Remark("A worker has this task; the new version runs afterwards");
    }
  }
};

struct RescheduleCommand {
  v1::RescheduleRequest request;

  void Declare(CLI::App& command) {
    AddQueueArgument(command, request);
    AddName(command, "ID", *request.mutable_id(), "A pending task");
    CLI::Option* at = AddDueTime(command, request);
    CLI::Option* in =
        AddDurationField(command, "--in", request, &v1::RescheduleRequest::mutable_delay,
                         "How long from now it is due")
            ->excludes(at);
    AddDurationField(command, "--shift", request, &v1::RescheduleRequest::mutable_shift,
                     "How far to move it; --shift=-1m is a minute sooner")
        ->excludes(at, in);
  }

  void Run(const Connection& server, const Output& output) const {
    if (request.when_case() == v1::RescheduleRequest::WHEN_NOT_SET) {
      throw Failure("give --in, --at or --shift", ExitCode::kUsage);
    }
    const auto reply = server.Call(request);
    output.Show(reply, TaskTable(reply.task()));
  }
};

struct CancelCommand {
  v1::CancelTasksRequest request;
  std::optional<std::string> id;

  void Declare(CLI::App& command) {
    AddQueueArgument(command, request);
    AddParsed(command, "ID", "", "The task", [this](const std::string& text) { id = text; });
    AddFilters(command, request);
  }

  void Run(const Connection& server, const Output& output) const {
    const bool filtered = !(request.id_prefix() + request.group() + request.contains()).empty();
    if (filtered == id.has_value()) {
      throw Failure("give either an ID, or --id-prefix, --group or --contains", ExitCode::kUsage);
    }
    if (filtered) {
      const auto reply = server.Call(request);
      return output.Show(reply, "Cancelled " + FormatCount(reply.count(), "task"));
    }
    v1::CancelRequest one;
    one.set_queue(request.queue());
    one.set_id(*id);
    const auto reply = server.Call(one);
    output.Show(reply, "Cancelled " + *id + ", which was " + EnumWord(reply.task().state()));
  }
};

struct ShowTaskCommand {
  v1::GetTaskRequest request;
  bool payload_only = false;

  void Declare(CLI::App& command) {
    AddQueueArgument(command, request);
    AddName(command, "ID", *request.mutable_id(), "The task");
    command.add_flag("--payload", payload_only, "Write only the payload, byte for byte");
  }

  void Run(const Connection& server, const Output& output) const {
    const auto reply = server.Call(request);
    const v1::Task& task = reply.task();
    if (payload_only) return Output::WriteRaw(task.payload());
    output.Show(reply, TaskDetails(task));
  }
};

struct ListTasksCommand {
  v1::ListTasksRequest request;
  v1::TaskState state = v1::TASK_STATE_PENDING;
  int32_t limit = 100;

  void Declare(CLI::App& command) {
    AddQueueArgument(command, request);
    AddEnum(command, "--state", state, "Which tasks; the default is pending");
    AddCount(command, "-n", limit, "The most to list");
    AddFilters(command, request);
  }

  void Run(const Connection& server, const Output& output) {
    request.set_state(state);
    v1::ListTasksResponse all;
    do {
      request.set_page_size(limit - all.tasks_size());
      const auto page = server.Call(request);
      all.mutable_tasks()->MergeFrom(page.tasks());
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty() && all.tasks_size() < limit);

    all.set_next_page_token(request.page_token());
    output.Show(all, TaskTable(all.tasks()));
    if (all.tasks().empty()) output.Remark("No " + EnumWord(state) + " tasks");
    if (!request.page_token().empty()) output.Remark("There are more; raise -n to see them");
  }
};

}  // namespace

void AddTaskCommands(Commands& commands) {
  commands.Add<ScheduleCommand>("schedule", "Add a task, due now or later, once or repeating");
  commands.Add<RescheduleCommand>("reschedule", "Move a pending task");
  commands.Add<CancelCommand>("cancel", "Remove a task, or all that match");
  commands.Add<ListTasksCommand>("tasks", "List or search a queue's tasks, without their payloads");
  commands.Add<ShowTaskCommand>("task", "Show one task, with its payload");
}

}  // namespace rung::cli

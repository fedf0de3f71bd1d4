#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/queue/commands.h"
#include "cli/queue/common.h"

namespace rung::cli {
namespace {

std::string OldestDueAge(const v1::Queue& queue) {
  return queue.due() == 0 ? "" : FormatDuration(queue.oldest_due_age());
}

// Empty for a queue that uses only the default.
std::string FormatPriorities(const v1::Queue& queue) {
  constexpr int kDefault = 3;
  if (queue.priorities_size() == 1 && queue.priorities(0).priority() == kDefault) return "";
  return absl::StrJoin(queue.priorities(), "; ", [](std::string* out, const auto& backlog) {
    absl::StrAppend(out, backlog.priority(), ": ", FormatCount(backlog.due()));
    if (backlog.due() > 0)
      absl::StrAppend(out, ", oldest ", FormatDuration(backlog.oldest_due_age()));
  });
}

Table QueueDetails(const v1::Queue& queue) {
  const v1::QueueSettings& settings = queue.settings();
  const bool rate_limited = settings.rate_limit() != 0;
  return Fields(
      {{"queue", queue.name()},
       {"paused", queue.paused() ? "yes" : "no"},
       {"pending", FormatCount(queue.pending())},
       {"due", FormatCount(queue.due())},
       {"oldest due", OldestDueAge(queue)},
       {"due by priority", FormatPriorities(queue)},
       {"leased", FormatCount(queue.leased())},
       {"dead", FormatCount(queue.dead())},
       {"done", queue.done() == 0 ? "" : FormatCount(queue.done())},
       {"groups", queue.groups() == 0 ? "" : FormatCount(queue.groups())},
       {"lease", FormatDuration(settings.lease())},
       {"max attempts", FormatCount(settings.max_attempts())},
       {"min backoff", FormatDuration(settings.min_backoff())},
       {"max backoff", FormatDuration(settings.max_backoff())},
       {"jitter", FormatScore(settings.jitter())},
       {"rate limit", rate_limited ? FormatScore(settings.rate_limit()) + "/s" : "none"},
       {"rate burst", rate_limited ? FormatCount(settings.rate_burst()) : ""},
       {"max in flight",
        settings.max_in_flight() == 0 ? "none" : FormatCount(settings.max_in_flight())},
       {"group max in flight",
        settings.group_max_in_flight() == 0 ? "" : FormatCount(settings.group_max_in_flight())},
       {"ordered", settings.ordered() ? "yes" : ""},
       {"drop expired", settings.drop_expired() ? "yes" : ""},
       {"dedupe window", FormatDuration(settings.dedupe_window())}});
}

struct ListQueuesCommand {
  v1::GetQueueRequest one;

  void Declare(CLI::App& command) {
    AddText(command, "QUEUE", *one.mutable_queue(), "Show this queue alone, with its settings");
  }

  void Run(const Connection& server, const Output& output) const {
    if (!one.queue().empty()) {
      const auto reply = server.Call(one);
      return output.Show(reply, QueueDetails(reply.queue()));
    }
    const auto all = server.AllPages(v1::ListQueuesRequest());
    constexpr Align kRight = Align::kRight;
    Table table({{"QUEUE"},
                 {"PENDING", kRight},
                 {"DUE", kRight},
                 {"LEASED", kRight},
                 {"DEAD", kRight},
                 {"OLDEST DUE", kRight},
                 {"PAUSED"}});
    for (const v1::Queue& queue : all.queues()) {
      table.AddRow({queue.name(), FormatCount(queue.pending()), FormatCount(queue.due()),
                    FormatCount(queue.leased()), FormatCount(queue.dead()), OldestDueAge(queue),
                    queue.paused() ? "yes" : ""});
    }
    output.Show(all, table);
    if (table.empty()) output.Remark("No queues");
  }
};

struct ConfigureCommand {
  using Settings = v1::QueueSettings;

  v1::UpdateQueueRequest request;
  Settings& settings = *request.mutable_settings();

  void Declare(CLI::App& command) {
    const auto span = [&](const char* name, auto field, const char* help) {
      AddDurationField(command, name, settings, field, help);
    };
    const auto number = [&](const char* name, auto set, auto parse, const char* help) {
      AddParsed(command, name, "N", help,
                [this, set, parse](const std::string& text) { (settings.*set)(parse(text)); });
    };
    const auto count_or_zero = [](std::string_view text) {
      return text == "0" ? 0 : ParseCount(text);
    };

    AddQueueArgument(command, request);
    span("--lease", &Settings::mutable_lease, "For workers that name none");
    number("--max-attempts", &Settings::set_max_attempts, ParseCount,
           "Deliveries before a task is dead");
    span("--min-backoff", &Settings::mutable_min_backoff, "The wait after a first failure");
    span("--max-backoff", &Settings::mutable_max_backoff, "The cap on that wait as it doubles");
    number("--jitter", &Settings::set_jitter, ParseScore, "The most taken off a wait, from 0 to 1");
    number("--rate-limit", &Settings::set_rate_limit, ParseScore,
           "Deliveries a second; 0 is no limit");
    number("--rate-burst", &Settings::set_rate_burst, ParseCount,
           "Deliveries at once after a lull");
    number("--max-in-flight", &Settings::set_max_in_flight, count_or_zero,
           "Tasks leased at a time; 0 is no limit");
    span("--dedupe-window", &Settings::mutable_dedupe_window, "How long a finished id stays taken");
    number("--group-max-in-flight", &Settings::set_group_max_in_flight, count_or_zero,
           "Tasks of one group leased at a time; 0 is no limit");
    command.add_flag_function(
        "--ordered,!--no-ordered", [this](int64_t count) { settings.set_ordered(count > 0); },
        "Run each group's tasks one at a time, in order");
    command.add_flag_function(
        "--drop-expired,!--no-drop-expired",
        [this](int64_t count) { settings.set_drop_expired(count > 0); },
        "Remove expired tasks, rather than keep them as dead letters");
  }

  void Run(const Connection& server, const Output& output) const {
    if (settings.ByteSizeLong() == 0) {
      throw Failure("give a setting to change. See `rung configure --help`.", ExitCode::kUsage);
    }
    const auto reply = server.Call(request);
    output.Show(reply, QueueDetails(reply.queue()));
  }
};

struct PauseCommand {
  v1::PauseQueueRequest request;

  void Declare(CLI::App& command) { AddQueueArgument(command, request); }

  void Run(const Connection& server, const Output& output) const {
    const auto reply = server.Call(request);
    output.Show(reply, "Paused " + request.queue());
    if (reply.queue().pending() + reply.queue().leased() + reply.queue().dead() == 0) {
      output.Remark("It has no tasks. If the name is wrong, `rung resume` undoes this");
    }
  }
};

struct ResumeCommand {
  v1::ResumeQueueRequest request;

  void Declare(CLI::App& command) { AddQueueArgument(command, request); }

  void Run(const Connection& server, const Output& output) const {
    output.Show(server.Call(request), "Resumed " + request.queue());
  }
};

struct RedriveCommand {
  v1::RedriveRequest request;
  std::vector<std::string> ids;

  void Declare(CLI::App& command) {
    AddQueueArgument(command, request);
    AddNames(command, "ID", ids, "Dead tasks; the default is all of them");
    AddFilters(command, request);
  }

  void Run(const Connection& server, const Output& output) {
    request.mutable_ids()->Add(ids.begin(), ids.end());
    const auto reply = server.Call(request);
    output.Show(reply, "Redrove " + FormatCount(reply.count(), "task"));
    if (reply.count() < std::ssize(ids)) {
      throw Failure("not every id named a dead task. See `rung tasks QUEUE --state dead`.",
                    ExitCode::kNotFound);
    }
  }
};

struct PurgeCommand {
  v1::PurgeRequest request;
  v1::TaskState state{};

  void Declare(CLI::App& command) {
    AddQueueArgument(command, request);
    AddEnum(command, "--state", state, "Which tasks")->required();
    AddFilters(command, request);
  }

  void Run(const Connection& server, const Output& output) {
    request.set_state(state);
    const auto reply = server.Call(request);
    output.Show(reply, "Purged " + FormatCount(reply.count(), "task"));
  }
};

}  // namespace

void AddQueueControlCommands(Commands& commands) {
  commands.Add<ListQueuesCommand>("queues", "List queues with their counts");
  commands.Add<ConfigureCommand>("configure", "Change a queue's settings");
  commands.Add<PauseCommand>("pause", "Stop a queue's deliveries");
  commands.Add<ResumeCommand>("resume", "Start a queue's deliveries again");
  commands.Add<RedriveCommand>("redrive", "Give dead tasks a new set of attempts");
  commands.Add<PurgeCommand>("purge", "Remove a queue's tasks in one state");
}

}  // namespace rung::cli

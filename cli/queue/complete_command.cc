#include <string>
#include <vector>

#include "cli/queue/commands.h"
#include "cli/queue/common.h"

namespace rung::cli {
namespace {

struct CompleteCommand {
  v1::CompleteRequest request;
  std::vector<std::string> scores;  // Three words each.
  std::vector<std::string> tasks;   // Two each.
  v1::ScoreMode mode{};

  void Declare(CLI::App& command) {
    AddName(command, "TOKEN", *request.mutable_token(),
            "The delivery's; `rung work` gives it as RUNG_TASK_TOKEN");
    AddRepeated(command, "--score", 3, "BOARD MEMBER SCORE", scores, "A score to add");
    AddEnum(command, "--mode", mode, "How the scores count, if not as their boards say");
    AddRepeated(command, "--schedule", 2, "QUEUE PAYLOAD", tasks, "A task that is due at once");
  }

  void Run(const Connection& server, const Output& output) {
    for (size_t i = 0; i + 2 < scores.size(); i += 3) {
      v1::AddScoreRequest& add = *request.add_scores();
      add.set_board(scores[i]);
      add.set_member(scores[i + 1]);
      add.set_score(ParseScore(scores[i + 2]));
      add.set_mode(mode);
    }
    for (size_t i = 0; i + 1 < tasks.size(); i += 2) {
      v1::ScheduleRequest& task = *request.add_tasks();
      task.set_queue(tasks[i]);
      task.set_payload(tasks[i + 1]);
      AddOwnTrace(task);
    }
    const auto reply = server.Call(request);
    output.Show(reply, "Finished the task, with " + FormatCount(reply.scores_size(), "score") +
                           " and " + FormatCount(reply.tasks_size(), "follow-up"));
  }
};

}  // namespace

void AddCompleteCommand(Commands& commands) {
  commands.Add<CompleteCommand>("complete", "Finish a task, add scores and schedule tasks at once");
}

}  // namespace rung::cli

#pragma once

namespace rung::cli {

class Commands;

// schedule, reschedule, cancel, tasks, task
void AddTaskCommands(Commands& commands);
// work
void AddWorkCommand(Commands& commands);
// complete
void AddCompleteCommand(Commands& commands);
// queues, configure, pause, resume, redrive, purge
void AddQueueControlCommands(Commands& commands);

inline void AddQueueCommands(Commands& commands) {
  AddTaskCommands(commands);
  AddWorkCommand(commands);
  AddCompleteCommand(commands);
  AddQueueControlCommands(commands);
}

}  // namespace rung::cli

#include "cli/backup/commands.h"
#include "cli/board/commands.h"
#include "cli/demo/commands.h"
#include "cli/frame/program.h"
#include "cli/import_redis/commands.h"
#include "cli/keys/commands.h"
#include "cli/queue/commands.h"
#include "cli/status/commands.h"

int main(int argc, char** argv) {
  namespace cli = rung::cli;
  return cli::RunProgram(argc, argv,
                         {
                             {"Scores", cli::AddScoreCommands},
                             {"Boards and seasons", cli::AddBoardCommands},
                             {"Boards and seasons", cli::AddTemplateCommands},
                             {"Leagues and teams", cli::AddGroupCommands},
                             {"Moderation", cli::AddModerationCommands},
                             {"Tasks", cli::AddQueueCommands},
                             {"Keys", cli::AddKeyCommands},
                             {"Data", cli::AddImportCommand},
                             {"Data", cli::AddExportCommand},
                             {"Data", cli::AddImportRedisCommands},
                             {"Backups and undo", cli::AddBackupCommands},
                             {"Backups and undo", cli::AddUndoCommands},
                             {"Server", cli::AddStatusCommands},
                             {"Server", cli::AddDemoCommand},
                         });
}

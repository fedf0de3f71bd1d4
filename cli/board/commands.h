// The commands of LeaderboardService, in the groups that the help shows.
#pragma once

namespace rung::cli {

class Commands;

void AddScoreCommands(Commands& commands);
void AddBoardCommands(Commands& commands);
void AddTemplateCommands(Commands& commands);
void AddGroupCommands(Commands& commands);
void AddModerationCommands(Commands& commands);
void AddImportCommand(Commands& commands);
void AddExportCommand(Commands& commands);

}  // namespace rung::cli

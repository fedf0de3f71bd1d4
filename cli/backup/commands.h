#pragma once

namespace rung::cli {

class Commands;

// `rung backup`, `verify` and `checkpoint`.
void AddBackupCommands(Commands& commands);
// `rung restore` and `audit`.
void AddUndoCommands(Commands& commands);

}  // namespace rung::cli

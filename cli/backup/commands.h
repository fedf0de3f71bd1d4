#pragma once

namespace rung::cli {

class Commands;

// `rung backup`.
void AddBackupCommands(Commands& commands);

}  // namespace rung::cli

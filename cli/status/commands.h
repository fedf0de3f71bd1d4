#pragma once

namespace rung::cli {

class Commands;

// `rung backup`.
void AddStatusCommands(Commands& commands);

}  // namespace rung::cli

// The commands that work on keys of any type.
#pragma once

namespace rung::cli {

class Commands;

void AddKeyCommands(Commands& commands);

}  // namespace rung::cli

#pragma once

namespace rung::cli {

class Commands;

// import-redis
void AddImportRedisCommands(Commands& commands);

}  // namespace rung::cli

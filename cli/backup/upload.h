#pragma once

#include <string>

#include "cli/frame/connection.h"
#include "rung/v1/admin.pb.h"

namespace rung::cli {

// Restores one key from a backup file. It reads the file twice, and sends nothing unless all of it
// is sound. It holds one frame and one piece in memory. Throws a Failure if nothing was restored.
v1::RestoredKey UploadKeyFrom(const std::string& path, const std::string& key,
                              const std::string& destination, const Connection& server);

}  // namespace rung::cli

// The backup file: a signature, then numbered frames of effects, then a frame with none.

#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/time.h"
#include "storage/recovery.h"

namespace rung::storage {

// Appends the bytes of one backup file to `out`, which the caller may drain between calls.
class BackupEncoder {
 public:
  BackupEncoder(WallTime started, std::string& out);

  void Add(std::string_view effects);
  void Finish();

 private:
  void AddFrame(std::string_view effects);

  const WallTime started_;
  std::string& out_;
  uint64_t next_frame_ = 1;
};

// Passes a backup's effects to `apply`, and returns when it was started. A cut or damaged file may
// have been applied in part before it is refused. The message continues a sentence about the file.
absl::StatusOr<WallTime> ReadBackup(std::istream& file, EffectSink apply);

}  // namespace rung::storage

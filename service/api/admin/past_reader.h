// What the streams that read the history share: a limit on their number, and a thread for each
// read, since those block on a disk or a database.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <thread>
#include <utility>

#include "absl/status/statusor.h"
#include "service/api/stream.h"
#include "storage/history/past.h"

namespace rung::service {

using PastReaders = std::atomic<int>;  // How many are open.

// Use it on the stream's thread.
class PastReader {
 public:
  static constexpr int kMostAtOnce = 4;

  explicit PastReader(std::shared_ptr<PastReaders> readers) : readers_(std::move(readers)) {}
  PastReader(const PastReader&) = delete;
  ~PastReader() { Close(); }

  // Call once, after a command of the stream has succeeded: its caller is then authorized, and all
  // that came before it is committed.
  absl::StatusOr<storage::Past> Open(Engine& engine, WallTime time);
  // Lets another stream take its place.
  void Close();

  // Runs `read` on another thread, and then `then` on the stream's, even after the close. `then`
  // must keep this object alive. One at a time.
  void Read(Stream& stream, std::function<absl::Status()> read,
            std::function<void(const absl::Status&)> then);

 private:
  const std::shared_ptr<PastReaders> readers_;
  bool open_ = false;
  std::thread thread_;
};

}  // namespace rung::service

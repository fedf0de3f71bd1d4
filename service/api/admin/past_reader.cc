#include "service/api/admin/past_reader.h"

#include "absl/strings/str_format.h"
#include "core/base/reason.h"

namespace rung::service {

absl::StatusOr<storage::Past> PastReader::Open(Engine& engine, WallTime time) {
  open_ = true;
  if (++*readers_ > kMostAtOnce) {
    return ErrorFor(
        Reason::kBusy,
        absl::StrFormat("%d calls are reading the history already; wait for one to finish",
                        kMostAtOnce));
  }
  const std::shared_ptr<storage::Store> store = engine.store();
  if (store != nullptr) return store->Recall(time);
  return engine.authority() == Authority::kLeader ? storage::NoHistory() : NotLeader();
}

void PastReader::Close() {
  if (std::exchange(open_, false)) --*readers_;
}

void PastReader::Read(Stream& stream, std::function<absl::Status()> read,
                      std::function<void(const absl::Status&)> then) {
  // The thread leaves `then`, and all that it keeps alive, for the stream's thread to destroy.
  thread_ = std::thread([this, &stream, read = std::move(read), then = std::move(then)]() mutable {
    stream.Post([this, status = read(), then = std::exchange(then, nullptr)] {
      thread_.join();
      then(status);
    });
  });
}

}  // namespace rung::service

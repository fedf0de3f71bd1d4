#include <condition_variable>
#include <deque>
#include <utility>
#include <vector>

#include "bench/load/board_client.h"
#include "storage/mutex.h"

namespace rung::bench {
namespace {

// Each slot is a caller that makes one call at a time, as an application does.
class LibraryClient final : public BoardClient {
 public:
  explicit LibraryClient(const Options& options) : BoardClient(options), slots_(options.in_flight) {
    for (int i = 0; i < options.connections; ++i) clients_.emplace_back(options.client);
  }

  void Send(int index, int /*operations*/) override {
    Slot& slot = slots_[index];
    Fill(slot.operation);
    AsCall(slot.operation, slot.result, [&](const char* /*path*/, const auto& request, auto* out) {
      const auto done = [this, index, out](auto response) {
        slots_[index].status = response.status();
        if (response.ok()) *out = *std::move(response);
        const MutexLock lock(mutex_);
        answered_.push_back(index);
        came_.notify_one();
      };
      clients_[index % clients_.size()].CallAsync(request, done, {.retry = true});
    });
  }

  std::optional<int> Receive(Clock::time_point deadline) override {
    MutexLock lock(mutex_);
    if (answered_.empty()) came_.wait_until(lock, deadline);
    if (answered_.empty()) return std::nullopt;
    const int index = answered_.front();
    answered_.pop_front();
    Expect(slots_[index].status);
    Check(slots_[index].operation, slots_[index].result);
    return index;
  }

 private:
  struct Slot {
    v1::Operation operation;
    v1::Result result;
    absl::Status status;
  };

  std::vector<Slot> slots_;
  Mutex mutex_;
  std::condition_variable came_;
  std::deque<int> answered_ ABSL_GUARDED_BY(mutex_);
  std::deque<rung::Client> clients_;
};

}  // namespace

std::unique_ptr<Client> ConnectLibrary(const Options& options) {
  return std::make_unique<LibraryClient>(options);
}

}  // namespace rung::bench

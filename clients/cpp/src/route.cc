#include "clients/cpp/src/route.h"

#include <utility>

#include "rung/channel.h"

namespace rung::client_internal {

Route::Route(Loop& loop, ClientOptions options, bool replica)
    : loop_(loop), options_(std::move(options)), channels_(options_.addresses.size()) {
  options_.replica = replica;
}

size_t Route::Pick() {
  if (!options_.replica) return next_;
  // With none connected, this comes round to where it began.
  for (size_t tried = 0; tried < size(); ++tried, Avoid(next_)) {
    if (channel(next_)->GetState(/*try_to_connect=*/true) == GRPC_CHANNEL_READY) break;
  }
  return std::exchange(next_, (next_ + 1) % size());
}

void Route::Avoid(size_t index) {
  if (index == next_) next_ = (next_ + 1) % size();
}

const std::shared_ptr<grpc::Channel>& Route::channel(size_t index) {
  if (!channels_[index]) channels_[index] = OpenChannel(options_.addresses[index], options_);
  return channels_[index];
}

}  // namespace rung::client_internal

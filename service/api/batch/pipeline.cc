#include "service/api/batch/pipeline.h"

#include "rung/v1/batch.pb.h"
#include "service/api/convert.h"

namespace rung::service {
namespace {

constexpr size_t kMostUnansweredBatches = 16;

std::string RefusalBytes(const absl::Status& status) {
  v1::PipelineResponse response;
  SetError(status, *response.mutable_error());
  return response.SerializeAsString();
}

}  // namespace

void Pipeline::Batch::Done(absl::Status status) {
  owner->stream().Post([this, status = std::move(status)] {
    outcome = status;
    std::exchange(owner, nullptr)->Advance();
  });
}

void Pipeline::OnBytes(std::string_view bytes) {
  Batch& batch = batches_.emplace_back(stream().method());
  batch.owner = std::static_pointer_cast<Pipeline>(shared_from_this());
  batch.Start(&stream().caller(), bytes, stream().engine());
  Advance();
}

void Pipeline::OnHalfClose() {
  half_closed_ = true;
  Advance();
}

void Pipeline::Advance() {
  for (; !batches_.empty() && batches_.front().outcome; batches_.pop_front()) {
    absl::StatusOr<std::string> reply = batches_.front().TakeReply(*batches_.front().outcome);
    stream().Write(reply.ok() ? *std::move(reply) : RefusalBytes(reply.status()));
  }
  if (half_closed_) {
    if (batches_.empty()) stream().Finish(absl::OkStatus());
  } else if (HasRoom()) {
    stream().Read();
  }
}

// It slows to one batch at a time well before its own batches would be refused.
bool Pipeline::HasRoom() const {
  const size_t most = stream().engine().client_memory().tight() ? 1 : kMostUnansweredBatches;
  return batches_.size() + stream().unwritten() < most;
}

}  // namespace rung::service

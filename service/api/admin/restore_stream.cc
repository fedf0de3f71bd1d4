#include "service/api/admin/restore_stream.h"

#include "service/api/convert.h"

namespace rung::service {
namespace {

constexpr size_t kRestorePieceBytes = 1 << 20;
// A piece ends after this many reads of the log even if it is empty, to show progress.
constexpr int kMostStepsPerPiece = 32;

}  // namespace

void SetRestoredKey(const RestoredKey& restored, v1::RestoredKey& out) {
  out.set_key(restored.key);
  out.set_type(std::string(restored.type));
  out.set_size(static_cast<int64_t>(restored.size));
  out.set_erased_members(static_cast<int64_t>(restored.erased_members));
  out.set_close_queue(restored.close_queue);
  out.set_close_queue_paused(restored.close_queue_paused);
}

void RestoreStream::OnMessage(v1::RestoreKeyRequest request) {
  request_ = std::move(request);
  const absl::StatusOr<WallTime> time = ToWallTime("time", request_.time());
  if (!time.ok()) return stream().Finish(time.status());
  restore_ = {.key = request_.key(), .destination = request_.destination(), .moment = *time};
  LoadPiece();  // An empty one, which checks the caller and the names.
}

void RestoreStream::LoadPiece() {
  restore_.effects = piece_;
  restore_.last = past_ && past_->finished();
  Submit(restore_, Duration::zero(), [this](const absl::StatusOr<RestoreKey::Result>& result) {
    result.ok() ? OnLoaded(*result) : GiveUp(result.status());
  });
}

void RestoreStream::OnLoaded(const RestoreKey::Result& result) {
  restore_.staged = result.staged;
  if (closed()) return GiveUp(absl::CancelledError());
  if (!past_) {
    if (!request_.has_time()) {
      return GiveUp(absl::InvalidArgumentError("time is missing; give the moment to restore"));
    }
    absl::StatusOr<storage::Past> past = reader_.Open(stream().engine(), restore_.moment);
    if (!past.ok()) return GiveUp(past.status());
    past_.emplace(*std::move(past), request_.key());
  }

  v1::RestoreKeyResponse response;
  response.set_bytes_read(static_cast<int64_t>(past_->bytes_read()));
  if (result.restored) SetRestoredKey(*result.restored, *response.mutable_restored());
  if (result.restored || stream().unwritten() == 0) Write(response);
  if (result.restored) return stream().Finish(absl::OkStatus());

  reader_.Read(
      stream(), [this] { return ReadPiece(); },
      [this, self = shared_from_this()](const absl::Status& status) {
        status.ok() && !closed() ? LoadPiece() : GiveUp(status);
      });
}

absl::Status RestoreStream::ReadPiece() {
  piece_.clear();
  for (int i = 0; i < kMostStepsPerPiece && piece_.size() < kRestorePieceBytes; ++i) {
    if (past_->finished()) break;
    RUNG_RETURN_IF_ERROR(past_->Step(piece_));
  }
  return absl::OkStatus();
}

// If the engine refuses this too, the staged value goes when its patience ends.
void RestoreStream::GiveUp(const absl::Status& why) {
  if (restore_.staged == kRootId) return stream().Finish(why);
  restore_.cancel = true;
  Submit(restore_, Duration::zero(), [this, why](const auto& /*result*/) { stream().Finish(why); });
}

}  // namespace rung::service

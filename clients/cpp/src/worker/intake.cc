#include "clients/cpp/src/worker/intake.h"

#include <algorithm>
#include <utility>

#include "clients/cpp/src/method.h"
#include "rung/client.h"

namespace rung::client_internal {

void Intake::SetCredit(int credit) {
  if (stopped_ || std::exchange(credit_, credit) == credit) return;
  if (!rpc_ || !rpc_->is_open()) return OpenIfWanted();
  v1::StreamDueRequest change;
  change.set_max_in_flight(std::max(credit_, 1));
  rpc_->Write(change.SerializeAsString(), /*last=*/false);
}

void Intake::Stop() {
  if (std::exchange(stopped_, true)) return;
  if (!rpc_ || !rpc_->is_open()) return Abandon();
  v1::StreamDueRequest stop;
  stop.set_stop(true);
  rpc_->Write(stop.SerializeAsString(), /*last=*/true);
}

void Intake::Abandon() {
  stopped_ = true;
  rpc_.reset();
  retry_.Cancel();
}

void Intake::OpenIfWanted() {
  if (rpc_ || retry_.is_set() || credit_ <= 0) return;
  rpc_.emplace(route_, MethodOf<v1::StreamDueRequest>().path, static_cast<Listener&>(*this),
               Rpc::Options{});
}

void Intake::OnOpen() {
  opening_.set_max_in_flight(std::max(credit_, 1));
  rpc_->Write(opening_.SerializeAsString(), /*last=*/false);
}

void Intake::OnMessage(std::string_view bytes) {
  v1::StreamDueResponse message;
  if (absl::Status status = Parse(bytes, message); !status.ok()) return OnEnd(std::move(status));
  rpc_->Read();
  backoff_.Reset();
  owner_.OnDeliveries(std::move(message));
}

void Intake::OnEnd(absl::Status status) {
  rpc_.reset();
  if (stopped_) return owner_.OnStreamEnd(absl::OkStatus());
  retry_.Set(backoff_.NextTry(), [this] { OpenIfWanted(); });
  owner_.OnStreamEnd(status.ok() ? absl::UnavailableError("the server ended the stream") : status);
}

}  // namespace rung::client_internal

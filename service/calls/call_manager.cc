#include "service/calls/call_manager.h"

#include <algorithm>
#include <memory>
#include <thread>

#include "absl/strings/str_cat.h"
#include "core/base/reason.h"
#include "service/calls/forwarder.h"

namespace rung::service {
namespace {

// `why` promises that nothing ran, which need not be true of the requests that a stream has
// carried.
void Interrupt(Stream& stream, const absl::Status& why) {
  if (!stream.method().descriptor->client_streaming()) return stream.Finish(why);
  stream.Finish(ErrorFor(
      Reason::kInDoubt,
      absl::StrCat(why.message(), ". Requests that have no answer may have been applied")));
}

}  // namespace

CallManager::CallManager(Engine& engine, const Access& access, const ClusterView* cluster)
    : engine_(engine),
      access_(access),
      cluster_(cluster),
      calls_(&access, engine.limits().calls(), "calls under way", "--max-waiters"),
      streams_(&access, engine.limits().streams, "open streams", "--max-streams") {}

unsigned CallManager::LoopsPerPort() {
  return std::clamp(std::thread::hardware_concurrency() / 2, 1U, 8U);
}

void CallManager::Attach(CallLoop& loop) {
  if (cluster_ != nullptr) {
    loop.forwarder() = std::make_unique<Forwarder>(*cluster_, access_, departure_);
  }
  loops_.push_back(&loop);
}

void CallManager::Sweep(bool tokens_changed) {
  for (CallLoop* loop : loops_) {
    loop->Post([this, loop, tokens_changed] {
      const Authority authority = engine_.authority();
      // Looking at every stream for nothing would be most of what an idle server does.
      if (tokens_changed || authority < Authority::kLeader) {
        for (Stream* stream : loop->open_streams()) {
          if (stream->caller().revoked) stream->Finish(TokenRevoked());
          if (authority < stream->needs()) Interrupt(*stream, NotLeader());
        }
      }
      if (loop->forwarder()) loop->forwarder()->Sweep();
      loop->slow_clients().Sweep(engine_.client_memory().tight() || calls_.full());
    });
  }
}

void CallManager::EndStreams(void (*before_end)(Stream&)) {
  for (CallLoop* loop : loops_) {
    loop->Post([loop, before_end] {
      for (Stream* stream : loop->open_streams()) {
        before_end(*stream);
        Interrupt(*stream, ShuttingDown());
      }
      if (loop->forwarder()) loop->forwarder()->EndWaits();
    });
  }
}

}  // namespace rung::service

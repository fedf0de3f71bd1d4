#include "service/api/stream.h"

#include "core/base/limits.h"

namespace rung::service {

void StreamHandler::Close(size_t unsent) {
  closed_ = true;
  for (Request* request : waiting_) stream_->engine().Cancel(*request);
  OnClose(unsent);
}

void StreamHandler::Start(Request& request, Duration wait) {
  request.caller = &stream_->caller();
  request.needs = stream_->needs();
  request.budget.reply_bytes = kReplyBudgetBytes;
  // Nothing would cancel a wait that began after the close.
  request.wait = closed_ ? Duration::zero() : wait;
  if (request.wait > Duration::zero()) waiting_.insert(&request);
  stream_->engine().Submit(request);
}

}  // namespace rung::service

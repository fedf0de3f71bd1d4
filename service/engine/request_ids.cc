#include "service/engine/request_ids.h"

#include "core/base/reason.h"

namespace rung::service {

std::optional<absl::Status> RequestIds::AnswerRepeat(Request& request) const {
  if (request.repeatable == nullptr) return std::nullopt;
  const auto first_reply = keyspace_.receipts().Find(request.repeatable->id());
  if (first_reply.ok() && !first_reply->has_value()) return std::nullopt;
  if (first_reply.ok()) request.repeatable->Repeat(**first_reply);
  return first_reply.status();
}

// Deletes and acks go on at the limit, and their receipts come out of the overdraft.
absl::Status RequestIds::CheckRoom(const Request& request) {
  if (request.repeatable == nullptr) return absl::OkStatus();
  // Such a command checks the overdraft itself, and has a task to give back if that is used up.
  const bool drains = request.operations.size() == 1 &&
                      request.operations.front()->info().growth == Growth::kDrains;
  if (!keyspace_.receipts().full() && (drains || memory_.CheckOverdraft().ok())) return {};
  return ErrorFor(Reason::kOutOfMemory,
                  "there is no room to remember more request ids; send this without one, lower "
                  "--request-id-ttl, or raise --max-memory");
}

// A request that changed nothing is safe to run again. So it gets no receipt where receipts would
// be a way to take memory: from a reader, or past the limit.
void RequestIds::Remember(Request& request, bool changed_a_key) {
  if (request.repeatable == nullptr || request.caller->grant.role == Role::kRead) return;
  if (!changed_a_key && memory_.Reached()) return;
  if (const std::optional<std::string_view> reply = request.repeatable->FirstReply()) {
    keyspace_.receipts().Add(request.repeatable->id(), *reply, keyspace_.now());
  }
}

}  // namespace rung::service

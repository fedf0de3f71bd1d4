#include "service/engine/request_ids.h"

#include <variant>

#include "core/base/reason.h"

namespace rung::service {
namespace {

// A reader's request is safe to run again, and remembering it would be a way to take memory.
bool IsRemembered(const Request& request) {
  return request.repeatable != nullptr && request.caller->grant.role != Role::kRead;
}

}  // namespace

std::optional<absl::Status> RequestIds::AnswerRepeat(Request& request) const {
  if (!IsRemembered(request)) return std::nullopt;
  const Repeatable::Id id = request.repeatable->id();
  const auto* batch = std::get_if<BatchNumber>(&id);
  const auto first_reply = batch != nullptr ? keyspace_.clients().Find(*batch)
                                            : keyspace_.receipts().Find(std::get<RequestId>(id));
  if (first_reply.ok() && !first_reply->has_value()) return std::nullopt;
  if (first_reply.ok() && **first_reply == kWithheldReply) {
    return absl::FailedPreconditionError(
        "this request has been applied, but its reply named a member that has since been erased");
  }
  if (first_reply.ok()) request.repeatable->Repeat(**first_reply);
  return first_reply.status();
}

// Deletes and acks go on at the limit, and their receipts come out of the overdraft. The client
// table has a limit of its own.
absl::Status RequestIds::CheckRoom(const Request& request) {
  if (!IsRemembered(request) || std::holds_alternative<BatchNumber>(request.repeatable->id())) {
    return absl::OkStatus();
  }
  // Such a command checks the overdraft itself, and has a task to give back if that is used up.
  const bool drains = request.operations.size() == 1 &&
                      request.operations.front()->info().growth == Growth::kDrains;
  if (!keyspace_.receipts().full() && (drains || memory_.CheckOverdraft().ok())) return {};
  return ErrorFor(Reason::kOutOfMemory,
                  "there is no room to remember more request ids; send this without one, lower "
                  "--request-id-ttl, or raise --max-memory");
}

// A request that changed nothing is safe to run again, so it takes no room that is short. But a
// client goes on to its next batch, and a late copy of a refused one must not run after that. So a
// batch is remembered at least in memory, which lasts as long as the connections to a lone server.
void RequestIds::Remember(Request& request, const storage::Store* store) {
  if (!IsRemembered(request)) return;
  const Repeatable::Id id = request.repeatable->id();
  const auto* batch = std::get_if<BatchNumber>(&id);
  const bool logged = request.changed_a_key || store == nullptr || store->CheckRoom().ok();
  if (batch == nullptr && !request.changed_a_key && (!logged || memory_.Reached())) return;
  const std::optional<std::string_view> reply = request.repeatable->FirstReply();
  if (!reply) return;
  if (batch != nullptr) return keyspace_.clients().Add(*batch, *reply, keyspace_.now(), logged);
  keyspace_.receipts().Add(std::get<RequestId>(id), *reply, keyspace_.now());
}

}  // namespace rung::service

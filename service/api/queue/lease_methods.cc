#include <utility>

#include "core/queue/tasks/lease_commands.h"
#include "service/api/enums.h"
#include "service/api/queue/due_stream.h"
#include "service/api/queue/messages.h"
#include "service/api/queue/methods.h"
#include "service/api/queue/release.h"

namespace rung::service {
namespace {

absl::StatusOr<PopDue> DecodePopDue(const v1::PopDueRequest& request) {
  RUNG_ASSIGN_OR_RETURN(const auto lease,
                        DurationIf(request.has_lease(), "lease", request.lease()));
  return PopDue{{request.queues().begin(), request.queues().end()},
                request.max_tasks(),
                lease,
                request.worker()};
}

absl::StatusOr<AckTasks> DecodeAck(const v1::AckRequest& request) {
  RUNG_ASSIGN_OR_RETURN(TokenCommand tokens, DecodeTokens("tokens", request.tokens()));
  return AckTasks{std::move(tokens)};
}

}  // namespace

void AddLeaseMethods(MethodTable& methods) {
  Metrics* metrics = &methods.metrics();
  Method& pop = methods.AddUnary<v1::PopDueRequest, v1::PopDueResponse>(
      DecodePopDue, [metrics](const PopDue::Result& deliveries, WireWriter& out) {
        WriteDeliveries(v1::PopDueResponse::kDeliveriesFieldNumber, deliveries, *metrics, out);
      });
  pop.give_back = [&engine = methods.engine()](Operation& operation) {
    const absl::StatusOr<PopDue::Result>& deliveries =
        static_cast<Bound<PopDue>&>(operation).result;
    if (deliveries.ok()) ReleaseUnsent(engine, TakeTokens(*deliveries));
  };
  methods.AddStream<DueStream>(metrics);

  const auto encode_outcomes = [](const std::vector<AckOutcome>& outcomes, auto& response) {
    for (const AckOutcome outcome : outcomes) {
      response.add_outcomes(FromEnum<v1::AckOutcome>(outcome));
    }
  };
  methods.AddUnary<v1::AckRequest, v1::AckResponse>(DecodeAck, encode_outcomes);
  methods.AddUnary<v1::NackRequest, v1::NackResponse>(DecodeNack, encode_outcomes);
  methods.AddUnary<v1::ExtendRequest, v1::ExtendResponse>(DecodeExtend, encode_outcomes);
}

}  // namespace rung::service

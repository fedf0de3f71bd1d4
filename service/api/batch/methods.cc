#include "service/api/methods.h"

#include <memory>
#include <type_traits>

#include "service/api/batch/batch_plan.h"
#include "service/api/batch/pipeline.h"

namespace rung::service {
namespace {

template <typename Request, typename Response>
Method& AddBatchMethod(MethodTable& methods) {
  Method& method = methods.Add<Request, Response>();
  const BatchRoutes routes(methods);
  method.decode = [routes](const Message& request, Arena& arena) -> absl::StatusOr<Plan*> {
    auto* plan = Arena::Create<BatchPlan>(&arena, routes, arena);
    RUNG_RETURN_IF_ERROR(plan->Decode(static_cast<const Request&>(request)));
    return plan;
  };
  method.read = [routes](std::string_view request, Arena& arena) -> Plan* {
    auto* plan = Arena::Create<BatchPlan>(&arena, routes, arena);
    return plan->Read(request, std::is_same_v<Request, v1::PipelineRequest>) ? plan : nullptr;
  };
  return method;
}

}  // namespace

void AddBatchMethods(MethodTable& methods) {
  AddBatchMethod<v1::ExecuteRequest, v1::ExecuteResponse>(methods);
  AddBatchMethod<v1::PipelineRequest, v1::PipelineResponse>(methods).open =
      [](std::shared_ptr<Stream> stream) { return std::make_shared<Pipeline>(std::move(stream)); };
}

}  // namespace rung::service

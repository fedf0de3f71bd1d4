#include "service/grpc/health.h"

#include <algorithm>

#include "grpc/health/v1/health.pb.h"

namespace rung::service {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

const google::protobuf::MethodDescriptor* HealthMethod(const std::string& name) {
  return HealthCheckRequest::descriptor()->file()->service(0)->FindMethodByName(name);
}

void WriteHealth(Stream& stream, HealthCheckResponse::ServingStatus status) {
  HealthCheckResponse response;
  response.set_status(status);
  stream.Write(response.SerializeAsString());
}

class HealthCall final : public TypedStreamHandler<HealthCheckRequest, HealthCheckResponse> {
 public:
  HealthCall(std::shared_ptr<Stream> stream, const MethodTable& methods)
      : TypedStreamHandler(std::move(stream)), methods_(methods) {}

 private:
  void OnMessage(HealthCheckRequest request) override {
    const bool watching = stream().method().descriptor->server_streaming();
    const bool known = Knows(request.service());
    if (!known && !watching) return stream().Finish(absl::NotFoundError("no such service"));
    WriteHealth(stream(),
                known ? HealthCheckResponse::SERVING : HealthCheckResponse::SERVICE_UNKNOWN);
    if (!watching) stream().Finish(absl::OkStatus());
  }

  bool Knows(const std::string& service) const {
    return service.empty() || std::ranges::any_of(methods_.methods(), [&](const Method& method) {
             return method.descriptor->service()->full_name() == service;
           });
  }

  const MethodTable& methods_;
};

}  // namespace

std::vector<Method> HealthMethods(const MethodTable& methods) {
  std::vector<Method> health;
  for (const std::string name : {"Check", "Watch"}) {
    health.push_back({
        .descriptor = HealthMethod(name),
        .metrics = &methods.metrics().AddMethod("Health/" + name),
        .open =
            [&methods](std::shared_ptr<Stream> stream) {
              return std::make_shared<HealthCall>(std::move(stream), methods);
            },
    });
  }
  return health;
}

void ReportNotServing(Stream& stream) {
  if (stream.method().descriptor == HealthMethod("Watch")) {
    WriteHealth(stream, HealthCheckResponse::NOT_SERVING);
  }
}

}  // namespace rung::service

#include "service/api/method_table.h"

#include <stdexcept>

namespace rung::service {
namespace {

const google::protobuf::MethodDescriptor* MethodTaking(
    const google::protobuf::Descriptor* request) {
  for (int s = 0; s < request->file()->service_count(); ++s) {
    const google::protobuf::ServiceDescriptor* service = request->file()->service(s);
    for (int m = 0; m < service->method_count(); ++m) {
      if (service->method(m)->input_type() == request) return service->method(m);
    }
  }
  throw std::logic_error("no RPC takes " + request->full_name());
}

}  // namespace

Method& MethodTable::Add(const Message& request, const Message& response) {
  const google::protobuf::Descriptor* fields = request.GetDescriptor();
  const google::protobuf::MethodDescriptor* method = MethodTaking(fields);
  if (method->output_type() != response.GetDescriptor()) {
    throw std::logic_error(method->full_name() + " does not return " + response.GetTypeName());
  }
  const google::protobuf::FieldDescriptor* wait = fields->FindFieldByName("wait");
  return methods_.emplace_back(Method{
      .descriptor = method,
      .request_prototype = &request,
      .request_id = fields->FindFieldByName("request_id"),
      .wait = wait,
      .metrics =
          &metrics_.AddMethod(method->service()->name() + "/" + method->name(), wait != nullptr),
      .needs = method->server_streaming() ? Authority::kLeader : Authority::kReplica,
  });
}

}  // namespace rung::service

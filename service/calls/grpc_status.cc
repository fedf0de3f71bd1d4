#include "service/calls/grpc_status.h"

#include <optional>
#include <string>

#include "core/base/reason.h"
#include "rung/v1/error.pb.h"
#include "service/api/convert.h"

namespace rung::service {
namespace {

constexpr char kErrorInfoType[] = "type.googleapis.com/google.rpc.ErrorInfo";

}  // namespace

grpc::Status ToGrpc(const absl::Status& status) {
  const auto code = static_cast<grpc::StatusCode>(status.code());
  v1::Error error;
  SetError(status, error);
  if (!error.has_info()) return {code, error.message()};

  v1::StatusDetails details;
  details.set_code(error.code());
  details.set_message(error.message());
  google::protobuf::Any& info = *details.add_details();
  info.set_type_url(kErrorInfoType);
  info.set_value(error.info().SerializeAsString());
  return {code, error.message(), details.SerializeAsString()};
}

absl::Status FromGrpc(const grpc::Status& status) {
  v1::StatusDetails details;
  v1::ErrorInfo info;
  if (details.ParseFromString(status.error_details()) && !details.details().empty() &&
      info.ParseFromString(details.details(0).value())) {
    if (const std::optional<Reason> reason = ReasonNamed(info.reason())) {
      return ErrorFor(*reason, status.error_message());
    }
  }
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

}  // namespace rung::service

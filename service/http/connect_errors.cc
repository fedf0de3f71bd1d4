#include "service/http/connect_errors.h"

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/base/json.h"
#include "rung/v1/error.pb.h"
#include "service/api/convert.h"

namespace rung::service::http {
namespace {

std::string CodeNameOf(const absl::Status& error) {
  if (absl::IsCancelled(error)) return "canceled";
  return absl::AsciiStrToLower(absl::StatusCodeToString(error.code()));
}

}  // namespace

std::string_view HttpStatusOf(const absl::Status& error) {
  using enum absl::StatusCode;
  switch (error.code()) {
    case kInvalidArgument:
    case kFailedPrecondition:
    case kOutOfRange:
      return "400 Bad Request";
    case kUnauthenticated:
      return "401 Unauthorized";
    case kPermissionDenied:
      return "403 Forbidden";
    case kNotFound:
      return "404 Not Found";
    case kAlreadyExists:
    case kAborted:
      return "409 Conflict";
    case kResourceExhausted:
      return "429 Too Many Requests";
    case kCancelled:
      return "499 Client Closed Request";
    case kUnimplemented:
      return "501 Not Implemented";
    case kUnavailable:
      return "503 Service Unavailable";
    case kDeadlineExceeded:
      return "504 Gateway Timeout";
    default:
      return "500 Internal Server Error";
  }
}

std::string ErrorJson(const absl::Status& error) {
  v1::Error fields;
  SetError(error, fields);
  std::string json = absl::StrCat(R"({"code":")", CodeNameOf(error), R"(","message":)",
                                  JsonString(fields.message()));
  if (fields.has_info()) {
    std::string value = absl::Base64Escape(fields.info().SerializeAsString());
    value.erase(value.find_last_not_of('=') + 1);
    absl::StrAppend(&json, R"(,"details":[{"type":"google.rpc.ErrorInfo","value":")", value,
                    R"(","debug":{"reason":")", fields.info().reason(), R"("}}])");
  }
  return json + "}";
}

}  // namespace rung::service::http

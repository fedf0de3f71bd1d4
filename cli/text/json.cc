#include "cli/text/json.h"

#include <google/protobuf/util/json_util.h>

#include "cli/text/failure.h"

namespace rung::cli {

std::string ToJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.always_print_primitive_fields = true;
  std::string json;
  const auto status = google::protobuf::util::MessageToJsonString(message, &json, options);
  if (!status.ok()) throw Failure("cannot write the reply as JSON: " + status.ToString());
  return json;
}

}  // namespace rung::cli

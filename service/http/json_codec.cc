#include "service/http/json_codec.h"

#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/type_resolver.h>
#include <google/protobuf/util/type_resolver_util.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "core/base/status.h"

namespace rung::service::http {
namespace {

namespace util = google::protobuf::util;

constexpr char kTypeHost[] = "type.googleapis.com";
constexpr int kMaxJsonDepth = 16;
// Protobuf's errors quote the request, at any length.
constexpr size_t kMaxProblemBytes = 300;

util::TypeResolver* Resolver() {
  static util::TypeResolver* const resolver = util::NewTypeResolverForDescriptorPool(
      kTypeHost, google::protobuf::DescriptorPool::generated_pool());
  return resolver;
}

std::string UrlOf(const google::protobuf::Descriptor& type) {
  return kTypeHost + ("/" + type.full_name());
}

// Protobuf limits the nesting of objects, but not of arrays.
absl::Status CheckDepth(std::string_view json) {
  int depth = 0;
  char quote = 0;  // Protobuf takes either kind.
  for (size_t i = 0; i < json.size(); ++i) {
    const char c = json[i];
    if (quote != 0) {
      if (c == '\\') ++i;
      if (c == quote) quote = 0;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (c == '}' || c == ']') {
      --depth;
    } else if ((c == '{' || c == '[') && ++depth > kMaxJsonDepth) {
      return absl::InvalidArgumentError(
          absl::StrFormat("the JSON is nested more than %d deep", kMaxJsonDepth));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> FromJson(const google::protobuf::Descriptor& type,
                                     std::string_view json) {
  if (json.starts_with("\xEF\xBB\xBF")) json.remove_prefix(3);  // As Windows saves a file.
  const size_t start = json.find_first_not_of(" \t\r\n");
  if (start == json.npos) return "";
  if (json[start] != '{') {
    return absl::InvalidArgumentError("the request must be a JSON object, in UTF-8");
  }
  RUNG_RETURN_IF_ERROR(CheckDepth(json));
  std::string bytes;
  const util::Status status =
      util::JsonToBinaryString(Resolver(), UrlOf(type), {json.data(), json.size()}, &bytes);
  if (status.ok()) return bytes;
  const std::string problem(status.message().substr(0, kMaxProblemBytes));
  return absl::InvalidArgumentError(absl::StrFormat("the JSON is not a valid %s: %s", type.name(),
                                                    absl::StripAsciiWhitespace(problem)));
}

absl::StatusOr<std::string> ToJson(const google::protobuf::Descriptor& type,
                                   std::string_view bytes) {
  std::string json;
  const util::Status status =
      util::BinaryToJsonString(Resolver(), UrlOf(type), std::string(bytes), &json);
  if (status.ok()) return json;
  return absl::InternalError("the call has run, but its reply has no JSON form; use Protobuf: " +
                             std::string(status.message()));
}

}  // namespace rung::service::http

#include "clients/cpp/src/method.h"

#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/duration.pb.h>
#include <google/protobuf/stubs/common.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <random>
#include <utility>

#include "absl/strings/str_format.h"
#include "clients/cpp/src/loop.h"
#include "rung/client.h"

namespace rung::client_internal {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::MethodDescriptor;

// The server's limit, less room for what a batch or a request id adds.
constexpr size_t kLargestRequestBytes = (4 << 20) - 128;

// Each RPC has a request type of its own, in the file of its service.
const MethodDescriptor& FindRpc(const Descriptor& request) {
  for (int s = 0; s < request.file()->service_count(); ++s) {
    const auto& service = *request.file()->service(s);
    for (int m = 0; m < service.method_count(); ++m) {
      if (service.method(m)->input_type() == &request) return *service.method(m);
    }
  }
  std::abort();
}

// A `string` field that holds other bytes than UTF-8, or null.
const FieldDescriptor* FindBadText(const Message& message) {
  const Descriptor& type = *message.GetDescriptor();
  const auto& fields = *message.GetReflection();
  std::string scratch;
  for (int f = 0; f < type.field_count(); ++f) {
    const FieldDescriptor* field = type.field(f);
    const bool is_text = field->type() == FieldDescriptor::TYPE_STRING;
    if (!is_text && field->type() != FieldDescriptor::TYPE_MESSAGE) continue;
    const bool list = field->is_repeated();
    const int count = list ? fields.FieldSize(message, field) : fields.HasField(message, field);
    for (int i = 0; i < count; ++i) {
      if (is_text) {
        const std::string& text =
            list ? fields.GetRepeatedStringReference(message, field, i, &scratch)
                 : fields.GetStringReference(message, field, &scratch);
        if (!google::protobuf::internal::IsStructurallyValidUTF8(text)) return field;
      } else if (const FieldDescriptor* bad =
                     FindBadText(list ? fields.GetRepeatedMessage(message, field, i)
                                      : fields.GetMessage(message, field))) {
        return bad;
      }
    }
  }
  return nullptr;
}

}  // namespace

// Never freed, so that calls can be made while the process exits.
const Method& DescribeMethod(const Descriptor& request) {
  const MethodDescriptor& rpc = FindRpc(request);
  auto* method = new Method{
      .path = absl::StrFormat("/%s/%s", rpc.service()->full_name(), rpc.name()),
      .writes =
          rpc.options().idempotency_level() != google::protobuf::MethodOptions::NO_SIDE_EFFECTS,
      .sliced = rpc.options().GetExtension(v1::sliced),
      .request_id = request.FindFieldByName("request_id"),
  };
  const FieldDescriptor* wait = request.FindFieldByName("wait");
  if (wait != nullptr && wait->message_type() == google::protobuf::Duration::descriptor()) {
    method->wait = wait;
  }
  const Descriptor& operation = *v1::Operation::descriptor();
  for (int f = 0; f < operation.field_count(); ++f) {
    const FieldDescriptor& field = *operation.field(f);
    if (field.message_type() == &request) method->operation_field = field.number();
  }
  return *method;
}

absl::StatusOr<std::string> Encode(const Message& request) {
  const size_t size = request.ByteSizeLong();
  if (size > kLargestRequestBytes) {
    return absl::InvalidArgumentError(
        absl::StrFormat("the request is %d bytes; the limit is %d", size, kLargestRequestBytes));
  }
  if (const FieldDescriptor* field = FindBadText(request)) {
    return absl::InvalidArgumentError(field->name() + " is not UTF-8");
  }
  std::string bytes(size, '\0');
  request.SerializeWithCachedSizesToArray(reinterpret_cast<uint8_t*>(bytes.data()));
  return bytes;
}

absl::Status Parse(const absl::StatusOr<std::string_view>& reply, Message& response) {
  if (!reply.ok()) return reply.status();
  if (response.ParseFromArray(reply->data(), static_cast<int>(reply->size()))) return {};
  return absl::InternalError("the server's reply is not a " + response.GetTypeName());
}

bool HasRequestId(const Method& method, const Message& request) {
  return method.request_id != nullptr &&
         request.GetReflection()->HasField(request, method.request_id);
}

std::chrono::milliseconds WaitOf(const Method& method, const Message& request) {
  if (method.wait == nullptr) return {};
  const auto& wait = static_cast<const google::protobuf::Duration&>(
      request.GetReflection()->GetMessage(request, method.wait));
  // The server refuses a wait outside this range.
  const std::chrono::seconds seconds(std::clamp<int64_t>(wait.seconds(), 0, INT32_MAX));
  const std::chrono::nanoseconds nanos(std::max(wait.nanos(), 0));
  return seconds + std::chrono::ceil<std::chrono::milliseconds>(nanos);
}

absl::AnyInvocable<std::string()> WithWaitLeft(const Method& method, const Message& request) {
  std::unique_ptr<Message> copy(request.New());
  copy->CopyFrom(request);
  return [&method, copy = std::move(copy), end = FromNow(WaitOf(method, request))] {
    const std::chrono::nanoseconds left = std::max(end - Clock::now(), Clock::duration::zero());
    copy->GetReflection()
        ->MutableMessage(copy.get(), method.wait)
        ->CopyFrom(google::protobuf::util::TimeUtil::NanosecondsToDuration(left.count()));
    return copy->SerializeAsString();
  };
}

std::string RandomId() {
  thread_local std::random_device random;
  return absl::StrFormat("%08x%08x%08x%08x", random(), random(), random(), random());
}

}  // namespace rung::client_internal

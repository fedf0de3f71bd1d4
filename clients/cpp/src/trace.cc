#include "clients/cpp/src/trace.h"

#include <algorithm>
#include <string_view>

#include "rung/v1/batch.pb.h"

namespace rung::client_internal {
namespace {

bool IsTraceparent(std::string_view text) {
  constexpr std::string_view kForm = "xx-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-xxxxxxxxxxxxxxxx-xx";
  return std::ranges::equal(text, kForm, [](char c, char form) {
    return form == '-' ? c == '-' : (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');
  });
}

void AddTraceparent(v1::ScheduleRequest& task, const std::string& traceparent) {
  task.mutable_headers()->try_emplace(std::string(kTraceparent), traceparent);
}

void AddTraceparent(v1::CompleteRequest& outcome, const std::string& traceparent) {
  for (v1::ScheduleRequest& task : *outcome.mutable_tasks()) AddTraceparent(task, traceparent);
}

}  // namespace

std::string TraceparentFor(const google::protobuf::Message& request, const ClientOptions& options) {
  if (!options.traceparent) return "";
  const google::protobuf::Descriptor* type = request.GetDescriptor();
  if (type != v1::ScheduleRequest::descriptor() && type != v1::CompleteRequest::descriptor() &&
      type != v1::ExecuteRequest::descriptor()) {
    return "";
  }
  std::string traceparent = options.traceparent();
  if (!IsTraceparent(traceparent)) traceparent.clear();
  return traceparent;
}

std::unique_ptr<google::protobuf::Message> WithTraceparent(const google::protobuf::Message& request,
                                                           const std::string& traceparent) {
  std::unique_ptr<google::protobuf::Message> copy(request.New());
  copy->CopyFrom(request);
  if (auto* task = dynamic_cast<v1::ScheduleRequest*>(copy.get())) {
    AddTraceparent(*task, traceparent);
  } else if (auto* outcome = dynamic_cast<v1::CompleteRequest*>(copy.get())) {
    AddTraceparent(*outcome, traceparent);
  }
  return copy;
}

void ContinueTrace(const v1::Task& task, v1::CompleteRequest& outcome) {
  const auto header = task.headers().find(kTraceparent);
  if (header != task.headers().end()) AddTraceparent(outcome, header->second);
}

}  // namespace rung::client_internal

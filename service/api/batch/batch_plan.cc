#include "service/api/batch/batch_plan.h"

#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "service/api/convert.h"
#include "service/api/exchange.h"

namespace rung::service {

BatchRoutes::BatchRoutes(const MethodTable& methods) {
  const google::protobuf::Descriptor* kinds = v1::Operation::descriptor();
  for (int i = 0; i < kinds->field_count(); ++i) {
    const google::protobuf::FieldDescriptor* kind = kinds->field(i);
    by_field_number_.resize(std::max<size_t>(by_field_number_.size(), kind->number() + 1));
    for (const Method& method : methods.methods()) {
      if (method.descriptor->input_type() != kind->message_type()) continue;
      by_field_number_[kind->number()] = {
          &method, kind, v1::Result::descriptor()->FindFieldByName(kind->name())->number()};
    }
  }
}

const BatchRoutes::Route* BatchRoutes::Find(uint64_t field_number) const {
  if (field_number >= by_field_number_.size()) return nullptr;
  const Route& route = by_field_number_[field_number];
  return route.method == nullptr ? nullptr : &route;
}

absl::Status BatchPlan::Decode(const v1::PipelineRequest& request) {
  SetNumber({{}, request.client_id(), request.sequence(), request.answered_below()});
  return DecodeAll(request.operations());
}

absl::Status BatchPlan::DecodeAll(
    const google::protobuf::RepeatedPtrField<v1::Operation>& operations) {
  RUNG_RETURN_IF_ERROR(CheckCount("operations", operations.size(), kMaxBatchOperations));
  items_.reserve(operations.size());
  operations_.reserve(operations.size());
  for (const v1::Operation& operation : operations) RUNG_RETURN_IF_ERROR(DecodeOne(operation));
  return absl::OkStatus();
}

absl::Status BatchPlan::DecodeOne(const v1::Operation& operation) {
  const BatchRoutes::Route* route = routes_.Find(operation.request_case());
  if (route == nullptr) {
    AddFailure(absl::InvalidArgumentError("the operation is empty or unknown"));
    return absl::OkStatus();
  }
  const Message& request = v1::Operation::GetReflection()->GetMessage(operation, route->request);
  if (!RequestIdOf(*route->method, request).empty()) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "operations[%d] has a request_id; put it on the batch instead", items_.size()));
  }
  const absl::StatusOr<Plan*> plan = route->method->decode(request, arena_);
  plan.ok() ? Add(*route, **plan) : AddFailure(plan.status());
  return absl::OkStatus();
}

bool BatchPlan::Read(std::string_view request, bool may_be_numbered) {
  using Fields = v1::PipelineRequest;
  constexpr int kOperations = v1::ExecuteRequest::kOperationsFieldNumber;
  static_assert(kOperations == Fields::kOperationsFieldNumber);
  size_t count = 0;
  WireReader skim(request);
  while (count < kMaxBatchOperations && skim.Bytes(kOperations)) ++count;
  if (may_be_numbered) {
    SetNumber({{},
               skim.Text(Fields::kClientIdFieldNumber),
               static_cast<uint64_t>(skim.Integer(Fields::kSequenceFieldNumber)),
               static_cast<uint64_t>(skim.Integer(Fields::kAnsweredBelowFieldNumber))});
  }
  if (!skim.done()) return false;

  items_.reserve(count);
  operations_.reserve(count);
  for (WireReader in(request); count > 0; --count) {
    if (!ReadOne(*in.Bytes(kOperations)).ok()) return false;
  }
  return true;
}

absl::Status BatchPlan::ReadOne(std::string_view operation) {
  WireReader in(operation);
  const auto [kind, request] = in.AnyMessage();
  const BatchRoutes::Route* route = routes_.Find(kind);
  const bool readable = route != nullptr && route->method->read && in.done();
  if (Plan* plan = readable ? route->method->read(request, arena_) : nullptr) {
    Add(*route, *plan);
    return absl::OkStatus();
  }
  auto& parsed = *Arena::CreateMessage<v1::Operation>(&arena_);
  RUNG_RETURN_IF_ERROR(ParseRequest(operation, parsed));
  return DecodeOne(parsed);
}

// A batch with only a part of a number is refused, not run without the protection that it meant.
void BatchPlan::SetNumber(const BatchNumber& number) {
  const bool any = !number.client_id.empty() || number.sequence != 0 || number.answered_below != 0;
  if (any) number_ = number;
}

void BatchPlan::Add(const BatchRoutes::Route& route, Plan& plan) {
  items_.push_back({&route, &plan});
  operations_.push_back(plan.operations().front());
}

// The engine's reply budget never sees these errors, so their text has a small one of its own.
void BatchPlan::AddFailure(const absl::Status& status) {
  constexpr size_t kMostFailureTextBytes = 32 << 10;
  failure_text_bytes_ += status.message().size();
  const bool brief = failure_text_bytes_ > kMostFailureTextBytes;
  items_.push_back({nullptr, brief ? absl::Status(status.code(), "malformed") : status});
}

void BatchPlan::Encode(WireWriter& out, Arena& scratch) {
  constexpr int kResults = v1::ExecuteResponse::kResultsFieldNumber;
  static_assert(kResults == v1::PipelineResponse::kResultsFieldNumber);
  for (const Item& item : items_) {
    out.Nested(kResults, [&] {
      const absl::Status status = item.plan.ok() ? (*item.plan)->status() : item.plan.status();
      if (status.ok()) {
        out.Nested(item.route->result_field, [&] { (*item.plan)->Encode(out, scratch); });
      } else {
        v1::Result failed;
        SetError(status, *failed.mutable_error());
        out.Fields(failed);
      }
    });
  }
  if (number_) {
    out.Integer(v1::PipelineResponse::kSequenceFieldNumber,
                static_cast<int64_t>(number_->sequence));
  }
}

}  // namespace rung::service

#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "rung/v1/batch.pb.h"
#include "service/api/method_table.h"

namespace rung::service {

// For each kind of operation, the method that runs it and the field of a result that it answers in.
class BatchRoutes {
 public:
  struct Route {
    const Method* method = nullptr;
    const google::protobuf::FieldDescriptor* request;
    int result_field;
  };

  explicit BatchRoutes(const MethodTable& methods);

  // Null for an operation that is empty, or newer than this server.
  const Route* Find(uint64_t field_number) const;

 private:
  std::vector<Route> by_field_number_;
};

// The plans of a batch's operations, as one.
class BatchPlan final : public Plan {
 public:
  BatchPlan(const BatchRoutes& routes, Arena& arena) : routes_(routes), arena_(arena) {}

  absl::Status Decode(const v1::ExecuteRequest& request) { return DecodeAll(request.operations()); }
  absl::Status Decode(const v1::PipelineRequest& request);
  // As Method::read. Returns whether it could. Only an operation that has no reader of its own goes
  // through Protobuf.
  bool Read(std::string_view request, bool may_be_numbered);

  std::span<Operation* const> operations() const override { return operations_; }
  absl::Status status() const override { return absl::OkStatus(); }
  void Encode(WireWriter& out, Arena& scratch) override;
  size_t own_bytes() const override {
    return failure_text_bytes_ + (items_.size() - operations_.size()) * kSmallReplyBytes +
           kMostSequenceBytes;
  }
  std::optional<BatchNumber> number() const override { return number_; }

 private:
  struct Item {
    const BatchRoutes::Route* route;
    absl::StatusOr<Plan*> plan;
  };

  static constexpr size_t kMostSequenceBytes = 11;

  absl::Status DecodeAll(const google::protobuf::RepeatedPtrField<v1::Operation>& operations);
  absl::Status DecodeOne(const v1::Operation& operation);
  absl::Status ReadOne(std::string_view operation);
  void SetNumber(const BatchNumber& number);
  void Add(const BatchRoutes::Route& route, Plan& plan);
  void AddFailure(const absl::Status& status);

  const BatchRoutes& routes_;
  Arena& arena_;
  std::optional<BatchNumber> number_;
  size_t failure_text_bytes_ = 0;
  std::vector<Item> items_;
  std::vector<Operation*> operations_;
};

}  // namespace rung::service

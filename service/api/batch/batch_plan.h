#pragma once

#include <memory>
#include <span>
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
  absl::Status Decode(const google::protobuf::RepeatedPtrField<v1::Operation>& operations,
                      const BatchRoutes& routes, Arena& arena);
  // As Method::read, for a request whose operations can all be read so. Returns whether they could.
  bool Read(std::string_view request, const BatchRoutes& routes, Arena& arena);

  std::span<Operation* const> operations() const override { return operations_; }
  absl::Status status() const override { return absl::OkStatus(); }
  void Encode(WireWriter& out, Arena& scratch) override;
  size_t own_bytes() const override {
    return failure_text_bytes_ + (items_.size() - operations_.size()) * kSmallReplyBytes;
  }

 private:
  struct Item {
    const BatchRoutes::Route* route;
    absl::StatusOr<Plan*> plan;
  };

  void Add(const BatchRoutes::Route& route, Plan& plan);
  void AddFailure(const absl::Status& status);

  size_t failure_text_bytes_ = 0;
  std::vector<Item> items_;
  std::vector<Operation*> operations_;
};

}  // namespace rung::service

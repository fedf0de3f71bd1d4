#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string_view>

#include "service/api/stream.h"

namespace rung::service {

// BatchService.Pipeline: runs each batch as it arrives, and replies in order. It stops reading
// while too many batches are unanswered, so a client that never reads holds a bounded amount of
// memory.
class Pipeline final : public StreamHandler {
 public:
  using StreamHandler::StreamHandler;

 private:
  struct Batch final : Exchange {
    using Exchange::Exchange;
    void Done(absl::Status status) override;

    std::shared_ptr<Pipeline> owner;  // Until the batch is done.
    std::optional<absl::Status> outcome;
  };

  void OnBytes(std::string_view bytes) override;
  void OnHalfClose() override;
  void OnWritten() override { Advance(); }
  void Advance();
  bool HasRoom() const;

  std::deque<Batch> batches_;
  bool half_closed_ = false;
};

}  // namespace rung::service

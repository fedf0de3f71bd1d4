#pragma once

#include <google/protobuf/descriptor.h>

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "service/engine/memory/client_memory.h"

namespace rung::service::http {

// The JSON of a message that is on its way out. The streams of a thread that send the same bytes,
// as the watchers of a board do, share one text. Release it on that thread.
class SharedJson {
 public:
  // `owner` keeps the bytes alive. Fails with Busy if a new text does not fit in `memory`.
  static absl::StatusOr<std::shared_ptr<const SharedJson>> Of(
      const google::protobuf::Descriptor& type, std::string_view bytes,
      std::shared_ptr<const void> owner, ClientMemory& memory);

  SharedJson(const SharedJson&) = delete;
  SharedJson& operator=(const SharedJson&) = delete;
  ~SharedJson();

  std::string_view text() const { return text_; }

 private:
  SharedJson(std::string_view bytes, std::shared_ptr<const void> owner, std::string text,
             ClientMemory& memory);

  const std::string_view bytes_;
  const std::shared_ptr<const void> owner_;  // So no other message can take that address.
  const std::string text_;
  ClientMemory::Share memory_;
};

}  // namespace rung::service::http

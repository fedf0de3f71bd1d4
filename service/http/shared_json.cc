#include "service/http/shared_json.h"

#include <cstddef>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/base/status.h"
#include "service/http/json_codec.h"

namespace rung::service::http {
namespace {

using Place = std::pair<const void*, size_t>;

Place PlaceOf(std::string_view bytes) { return {bytes.data(), bytes.size()}; }

auto& TextsInUse() {
  thread_local absl::flat_hash_map<Place, std::weak_ptr<const SharedJson>> texts;
  return texts;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const SharedJson>> SharedJson::Of(
    const google::protobuf::Descriptor& type, std::string_view bytes,
    std::shared_ptr<const void> owner, ClientMemory& memory) {
  if (const auto found = TextsInUse().find(PlaceOf(bytes)); found != TextsInUse().end()) {
    return found->second.lock();
  }
  RUNG_RETURN_IF_ERROR(memory.CheckRoom(bytes.size()));
  RUNG_ASSIGN_OR_RETURN(std::string text, ToJson(type, bytes));
  RUNG_RETURN_IF_ERROR(memory.CheckRoom(text.size()));
  text.shrink_to_fit();
  std::shared_ptr<const SharedJson> json(
      new SharedJson(bytes, std::move(owner), std::move(text), memory));
  TextsInUse()[PlaceOf(bytes)] = json;
  return json;
}

SharedJson::SharedJson(std::string_view bytes, std::shared_ptr<const void> owner, std::string text,
                       ClientMemory& memory)
    : bytes_(bytes), owner_(std::move(owner)), text_(std::move(text)) {
  memory_.Set(memory, text_.size());
}

SharedJson::~SharedJson() { TextsInUse().erase(PlaceOf(bytes_)); }

}  // namespace rung::service::http

#include "service/api/exchange.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <xxhash.h>

#include <algorithm>
#include <cassert>
#include <cstdint>

#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "service/api/convert.h"
#include "service/api/decoded_size.h"

namespace rung::service {
namespace {

constexpr size_t kParsePieceBytes = 32 << 10;

// Gives the parser a request a piece at a time, and stops once what it has made is too large.
class GuardedInput final : public google::protobuf::io::ZeroCopyInputStream {
 public:
  GuardedInput(std::string_view bytes, const Arena& arena)
      : pieces_(bytes.data(), static_cast<int>(bytes.size()), kParsePieceBytes), arena_(arena) {}

  bool Next(const void** data, int* size) override {
    return CheckDecodedSize(arena_).ok() && pieces_.Next(data, size);
  }
  void BackUp(int count) override { pieces_.BackUp(count); }
  bool Skip(int count) override { return pieces_.Skip(count); }
  int64_t ByteCount() const override { return pieces_.ByteCount(); }

 private:
  google::protobuf::io::ArrayInputStream pieces_;
  const Arena& arena_;
};

absl::Status Unreadable(const Message& request) {
  return absl::InvalidArgumentError(absl::StrFormat(
      "the request is not a valid %s; check that its strings are UTF-8", request.GetTypeName()));
}

absl::Status ParseOnArena(std::string_view bytes, Message& request) {
  GuardedInput input(bytes, *request.GetArena());
  const bool valid = request.ParseFromZeroCopyStream(&input);
  RUNG_RETURN_IF_ERROR(CheckDecodedSize(*request.GetArena()));
  return valid ? absl::OkStatus() : Unreadable(request);
}

google::protobuf::ArenaOptions ArenaStartingIn(std::span<char> first_block) {
  google::protobuf::ArenaOptions options;
  options.initial_block = first_block.data();
  options.initial_block_size = first_block.size();
  options.max_block_size = 32 << 10;
  return options;
}

// Of the message as this server writes it, since clients may order the same fields differently.
uint64_t Fingerprint(const Method& method, const Message& request) {
  std::string bytes = method.descriptor->full_name();
  {
    google::protobuf::io::StringOutputStream sink(&bytes);
    google::protobuf::io::CodedOutputStream out(&sink);
    out.SetSerializationDeterministic(true);  // Or a map's entries come in any order.
    request.SerializeToCodedStream(&out);
  }
  return XXH3_128bits(bytes.data(), bytes.size()).low64;  // Stored receipts rely on this choice.
}

}  // namespace

absl::Status ParseRequest(std::string_view bytes, Message& request) {
  RUNG_RETURN_IF_ERROR(CheckBytes("the request", bytes.size(), kMaxRequestBytes));
  if (request.GetArena() != nullptr) return ParseOnArena(bytes, request);
  if (bytes.size() > kParsePieceBytes) {
    Arena trial;  // Only an arena can tell how much a message takes.
    RUNG_RETURN_IF_ERROR(ParseOnArena(bytes, *request.New(&trial)));
  }
  const bool valid = request.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
  return valid ? absl::OkStatus() : Unreadable(request);
}

std::string_view RequestIdOf(const Method& method, const Message& request) {
  if (method.request_id == nullptr) return {};
  // A generated message hands out its own string, and needs no scratch space.
  return request.GetReflection()->GetStringReference(request, method.request_id, nullptr);
}

Exchange::Exchange(const Method& method) : method_(method), arena_(ArenaStartingIn(first_block_)) {
  if (method.needs == Authority::kNone) needs = Authority::kNone;
  budget = {kReplyBudgetBytes, kMaxBatchWork};
}

void Exchange::Start(const absl::StatusOr<const Caller*>& from, std::string_view bytes,
                     Engine& engine) {
  start_ = std::chrono::steady_clock::now();
  absl::Status status = from.ok() ? engine.client_memory().CheckRoom(bytes.size()) : from.status();
  if (status.ok() && !Read(bytes)) status = Decode(bytes);
  if (!status.ok()) return Done(std::move(status));
  caller = *from;
  if (!traceparent_.empty()) {
    for (Operation* operation : operations) operation->SetTraceparent(traceparent_);
  }
  plan_->SetCaller(*caller);
  if (!request_id_.empty() || plan_->number()) repeatable = this;
  const auto reads = [](const Operation* step) { return step->info().role == Role::kRead; };
  if (needs == Authority::kReplica && (repeatable || !std::ranges::all_of(operations, reads))) {
    needs = Authority::kLeader;
  }
  request_memory_.Set(engine.client_memory(), arena_.SpaceAllocated() + bytes.size());
  engine.Submit(*this);
}

bool Exchange::Read(std::string_view bytes) {
  if (!method_.read || bytes.size() > kMaxRequestBytes) return false;
  char* kept = Arena::CreateArray<char>(&arena_, bytes.size());
  plan_ = method_.read({kept, bytes.copy(kept, bytes.size())}, arena_);
  if (plan_ == nullptr) {
    arena_.Reset();
    return false;
  }
  operations = plan_->operations();
  return true;
}

absl::Status Exchange::Decode(std::string_view bytes) {
  Message& request = *method_.request_prototype->New(&arena_);
  RUNG_RETURN_IF_ERROR(ParseRequest(bytes, request));
  RUNG_ASSIGN_OR_RETURN(plan_, method_.decode(request, arena_));
  operations = plan_->operations();
  request_id_ = RequestIdOf(method_, request);
  if (!request_id_.empty()) {
    if (plan_->number())
      return absl::InvalidArgumentError("give a request_id or a client_id, not both");
    fingerprint_ = Fingerprint(method_, request);
  }
  return method_.wait == nullptr ? absl::OkStatus() : DecodeWait(request);
}

absl::Status Exchange::DecodeWait(const Message& request) {
  const Message& span = request.GetReflection()->GetMessage(request, method_.wait);
  RUNG_ASSIGN_OR_RETURN(wait,
                        ToDuration("wait", static_cast<const google::protobuf::Duration&>(span)));
  if (wait < Duration::zero()) {
    return absl::InvalidArgumentError("wait is negative; leave it out to return at once");
  }
  wait -= std::min(wait, already_waited_);
  return absl::OkStatus();
}

void Exchange::Encode() {
  if (absl::Status status = plan_->status(); !status.ok()) {
    reply_ = std::move(status);
    return;
  }
  WireWriter out;
  plan_->Encode(out, arena_);
  reply_ = std::move(out).Finish();
  // The calls that need no authority describe the node or the caller, and add to their results.
  assert((needs == Authority::kNone || (*reply_)->size() <= reply_bytes + plan_->own_bytes()) &&
         "the reply is larger than ReplySize said");
}

Repeatable::Id Exchange::id() const {
  std::optional<BatchNumber> number = plan_->number();
  if (!number) return RequestId{caller->name, request_id_, fingerprint_};
  number->caller = caller->name;
  return *number;
}

std::optional<std::string_view> Exchange::FirstReply() {
  Encode();
  return reply_->ok() ? std::optional<std::string_view>(**reply_) : std::nullopt;
}

absl::StatusOr<std::string> Exchange::TakeReply(const absl::Status& status) {
  if (!status.ok()) reply_ = status;
  if (!reply_) Encode();
  method_.metrics->Observe(reply_->status().code(), std::chrono::steady_clock::now() - start_);
  // The reply may wait long for its client.
  arena_.Reset();
  request_memory_.Clear();
  reply_memory.Clear();
  return *std::move(reply_);
}

}  // namespace rung::service

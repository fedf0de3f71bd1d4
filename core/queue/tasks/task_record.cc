#include "core/queue/tasks/task_record.h"

#include <chrono>
#include <utility>

#include "core/base/status.h"
#include "core/keyspace/row_fields.h"

namespace rung {
namespace {

enum ProgressTag : uint8_t {
  kReadyTag = 1,
  kCreatedTag = 2,
  kExpiresTag = 3,
  kReleasedTag = 4,
  kHistoryTag = 5,
  kFollowsExpiryTag = 6,
};
// In the place of a replacement's due time, which is never negative: its options come first.
constexpr int64_t kOptionsMark = -1;
// A client's "now" is always a little in the past, and is not worth a field.
constexpr Duration kLeastStoredBackdating = std::chrono::seconds(1);

}  // namespace

std::string TaskVersion::Encode() const {
  ByteWriter out;
  if (options != TaskOptions()) out.Signed(kOptionsMark).Bytes(options.Encode());
  out.Signed(due.time_since_epoch().count()).Bytes(payload);
  if (repeat) repeat->Encode(out);
  return out.str();
}

absl::StatusOr<TaskVersion> TaskVersion::Decode(ByteReader& in) {
  TaskVersion version;
  int64_t due = in.Signed();
  if (due == kOptionsMark) {
    std::optional<TaskOptions> options = TaskOptions::Decode(in.Bytes());
    if (!options) return absl::DataLossError("a task's replacement has malformed options");
    version.options = *std::move(options);
    due = in.Signed();
  }
  version.due = WallTime(Duration(due));
  version.payload = in.Bytes();
  if (in.empty()) return version;
  RUNG_ASSIGN_OR_RETURN(Repeat repeat, Repeat::Decode(in));
  version.repeat = std::make_shared<Repeat>(std::move(repeat));
  return version;
}

ByteWriter TaskProgress::Encode() const {
  FieldWriter fields;
  if (ready > due && ready - kLeastStoredBackdating >= due) {
    fields.AddNumber(kReadyTag, (ready - due).count());
  }
  if (const Duration age = TimeOfSequence(sequence) - created; age != Duration::zero()) {
    fields.AddNumber(kCreatedTag, Zigzag(age.count()));
  }
  if (expires != WallTime::max()) fields.AddNumber(kExpiresTag, expires.time_since_epoch().count());
  if (released) fields.Add(kReleasedTag, "");
  const std::optional<std::string> bare_error =
      history.empty() ? std::nullopt : history.bare_error();
  if (!history.empty() && !bare_error) fields.Add(kHistoryTag, history.Encode());
  if (follows_expiry) fields.Add(kFollowsExpiryTag, "");
  ByteWriter out;
  RowHead::Write(static_cast<uint8_t>(state), fields, out);
  out.Varint(attempts)
      .Fixed64(due.time_since_epoch().count())
      .Fixed64(sequence)
      .Fixed64(nonce)
      .Varint(lease.count())
      .Varint(next_run.time_since_epoch().count());
  if (bare_error) out.Raw(*bare_error);
  return out;
}

std::optional<TaskProgress> TaskProgress::Decode(std::string_view row) {
  ByteReader in(row);
  RowHead head = RowHead::Read(in);
  TaskProgress progress{.state = static_cast<TaskState>(head.first),
                        .attempts = static_cast<int32_t>(in.Varint()),
                        .due = WallTime(Duration(in.Fixed64())),
                        .sequence = in.Fixed64(),
                        .nonce = in.Fixed64(),
                        .lease = Duration(in.Varint()),
                        .next_run = WallTime(Duration(in.Varint())),
                        .history = TaskHistory::OfError(in.Rest())};
  FieldReader& fields = head.fields;
  if (const std::optional<uint64_t> backdating = fields.TakeNumber(kReadyTag)) {
    progress.ready = WallTime(Duration(progress.due.time_since_epoch().count() + *backdating));
  }
  const int64_t age = Unzigzag(fields.TakeNumber(kCreatedTag).value_or(0));
  progress.created = TimeOfSequence(progress.sequence - age);
  if (const std::optional<uint64_t> expires = fields.TakeNumber(kExpiresTag)) {
    progress.expires = WallTime(Duration(*expires));
  }
  progress.released = fields.Take(kReleasedTag).has_value();
  if (const std::optional<std::string_view> field = fields.Take(kHistoryTag)) {
    std::optional<TaskHistory> history = TaskHistory::Decode(*field);
    if (!history) return std::nullopt;
    progress.history = *std::move(history);
  }
  progress.follows_expiry = fields.Take(kFollowsExpiryTag).has_value();
  if (!in.ok() || !fields.done()) return std::nullopt;
  if (progress.state > TaskState::kDone || progress.sequence == 0) return std::nullopt;
  return progress;
}

void TaskRecord::set_progress(TaskProgress progress) {
  due_ = progress.due;
  sequence_ = progress.sequence;
  ready_when_created_ = progress.ready == progress.created;
  micros_before_sequence_ = sequence_ - progress.created.time_since_epoch().count();
  if (progress == BriefProgress()) return full_.reset();
  if (!full_) full_ = std::make_unique<Full>();
  full_->progress = std::move(progress);
}

void TaskRecord::set_payload(std::string_view payload) {
  std::unique_ptr<char[]> copy;
  if (!payload.empty()) copy = std::make_unique_for_overwrite<char[]>(payload.size());
  std::ranges::copy(payload, copy.get());
  payload_ = std::move(copy);
  payload_size_ = payload.size();
}

bool RareTaskParts::empty() const {
  return !repeat && !replacement && expire_after == Duration::zero() && headers.packed().empty();
}

size_t RareTaskParts::bytes() const {
  const size_t own = sizeof(*this) + headers.packed().size();
  if (!replacement) return own;
  return own + replacement->payload.size() + replacement->options.headers.packed().size();
}

}  // namespace rung

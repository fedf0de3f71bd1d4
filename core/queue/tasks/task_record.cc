#include "core/queue/tasks/task_record.h"

#include <chrono>
#include <utility>

#include "core/base/status.h"
#include "core/keyspace/row_fields.h"

namespace rung {
namespace {

constexpr uint8_t kReadyTag = 1;
// A client's "now" is always a little in the past, and is not worth a field.
constexpr Duration kLeastStoredBackdating = std::chrono::seconds(1);

}  // namespace

std::string TaskVersion::Encode() const {
  ByteWriter out;
  out.Signed(due.time_since_epoch().count()).Bytes(payload);
  if (repeat) repeat->Encode(out);
  return out.str();
}

absl::StatusOr<TaskVersion> TaskVersion::Decode(ByteReader& in) {
  TaskVersion version{.due = WallTime(Duration(in.Signed())), .payload = std::string(in.Bytes())};
  if (in.empty()) return version;
  RUNG_ASSIGN_OR_RETURN(Repeat repeat, Repeat::Decode(in));
  version.repeat = std::make_shared<Repeat>(std::move(repeat));
  return version;
}

ByteWriter TaskProgress::Encode() const {
  FieldWriter fields;
  if (ready > due && ready - kLeastStoredBackdating >= due) {
    fields.Add(kReadyTag, ByteWriter().Varint((ready - due).count()).view());
  }
  ByteWriter out;
  RowHead::Write(static_cast<uint8_t>(state), fields, out);
  out.Varint(attempts)
      .Fixed64(due.time_since_epoch().count())
      .Fixed64(sequence)
      .Fixed64(nonce)
      .Varint(lease.count())
      .Varint(next_run.time_since_epoch().count())
      .Raw(last_error);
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
                        .last_error = std::string(in.Rest())};
  if (const std::optional<std::string_view> field = head.fields.Take(kReadyTag)) {
    ByteReader backdating(*field);
    progress.ready =
        WallTime(Duration(progress.due.time_since_epoch().count() + backdating.Varint()));
    if (!backdating.done()) return std::nullopt;
  }
  if (!in.ok() || !head.fields.done()) return std::nullopt;
  if (progress.state > TaskState::kDone || progress.sequence == 0) return std::nullopt;
  return progress;
}

}  // namespace rung

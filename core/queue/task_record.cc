#include "core/queue/task_record.h"

#include "core/base/status.h"

namespace rung {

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
  ByteWriter out;
  out.Byte(static_cast<uint8_t>(state))
      .Varint(attempts)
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
  TaskProgress progress{.state = static_cast<TaskState>(in.Byte()),
                        .attempts = static_cast<int32_t>(in.Varint()),
                        .due = WallTime(Duration(in.Fixed64())),
                        .sequence = in.Fixed64(),
                        .nonce = in.Fixed64(),
                        .lease = Duration(in.Varint()),
                        .next_run = WallTime(Duration(in.Varint())),
                        .last_error = std::string(in.Rest())};
  if (!in.ok() || progress.state > TaskState::kDone || progress.sequence == 0) return std::nullopt;
  return progress;
}

}  // namespace rung

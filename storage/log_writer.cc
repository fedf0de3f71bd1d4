#include "storage/log_writer.h"

#include "core/base/status.h"
#include "storage/record.h"

namespace rung::storage {

absl::Status LogWriter::Write(const CommitBuffer& commit) {
  if (commit.begins_checkpoint()) unfinished_checkpoint_ = position_.head + 1;
  wrote_news_ = commit.effect_bytes() > 0 || commit.ends_checkpoint();
  for (std::string_view rest = commit.bytes(); !rest.empty();) {
    const std::string_view payload = rest.substr(0, max_payload_bytes_);
    rest.remove_prefix(payload.size());
    if (rest.empty() && commit.ends_checkpoint()) position_.checkpoint = unfinished_checkpoint_;
    const Record record{.epoch = position_.epoch,
                        .sequence = ++position_.head,
                        .checkpoint = position_.checkpoint,
                        .ends_commit = rest.empty(),
                        .payload = payload};
    RUNG_RETURN_IF_ERROR(log_.Append(record.epoch, record.sequence, EncodeRecord(record)));
  }
  return absl::OkStatus();
}

}  // namespace rung::storage

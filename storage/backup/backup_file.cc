#include "storage/backup/backup_file.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/base/status.h"
#include "storage/log/envelope.h"

namespace rung::storage {
namespace {

constexpr std::string_view kBackupSignature = "rung backup\n";

// Grows with what the file really holds, since a damaged length may be any number.
std::optional<std::string> ReadExactly(std::istream& file, uint64_t size) {
  constexpr uint64_t kStepBytes = 1 << 20;
  std::string bytes;
  while (bytes.size() < size) {
    const size_t step = std::min(size - bytes.size(), kStepBytes);
    bytes.resize(bytes.size() + step);
    if (!file.read(&bytes[bytes.size() - step], step)) return std::nullopt;
  }
  return bytes;
}

absl::StatusOr<std::string> ReadFrame(std::istream& file) {
  const std::optional<std::string> size = ReadExactly(file, sizeof(uint64_t));
  std::optional<std::string> frame;
  if (size) frame = ReadExactly(file, ByteReader(*size).Fixed64());
  if (!frame) return absl::DataLossError("is cut short");
  return *std::move(frame);
}

absl::Status DamagedFrame(uint64_t number, std::string_view fault) {
  return absl::DataLossError(absl::StrFormat("is damaged: frame %d %s", number, fault));
}

}  // namespace

BackupEncoder::BackupEncoder(WallTime started, std::string& out) : started_(started), out_(out) {
  out_.append(kBackupSignature);
}

void BackupEncoder::Add(std::string_view effects) {
  if (!effects.empty()) AddFrame(effects);
}

void BackupEncoder::Finish() { AddFrame({}); }

void BackupEncoder::AddFrame(std::string_view effects) {
  ByteWriter header;
  header.Fixed64(started_.time_since_epoch().count()).Varint(next_frame_++);
  const std::string frame = Seal(header.view(), effects);
  out_.append(ByteWriter().Fixed64(frame.size()).view()).append(frame);
}

absl::StatusOr<WallTime> ReadBackup(std::istream& file, EffectSink apply) {
  if (ReadExactly(file, kBackupSignature.size()) != kBackupSignature) {
    return absl::InvalidArgumentError("is not a Rung backup");
  }
  std::optional<WallTime> started;
  for (uint64_t number = 1;; ++number) {
    RUNG_ASSIGN_OR_RETURN(const std::string frame, ReadFrame(file));
    const absl::StatusOr<std::string_view> body = Unseal(frame);
    if (absl::IsDataLoss(body.status())) return DamagedFrame(number, "fails its checksum");
    RUNG_RETURN_IF_ERROR(body.status());

    ByteReader reader(*body);
    const WallTime stamp{Duration(reader.Fixed64())};
    if (!started) started = stamp;
    if (stamp != started || reader.Varint() != number) return DamagedFrame(number, "is misplaced");
    if (reader.empty()) {
      if (file.peek() == std::istream::traits_type::eof()) return stamp;
      return DamagedFrame(number, "is the last, but more bytes follow");
    }
    if (const absl::Status status = apply(reader.Rest()); !status.ok()) {
      return About(absl::StrFormat("cannot be loaded at frame %d:", number), status);
    }
  }
}

}  // namespace rung::storage

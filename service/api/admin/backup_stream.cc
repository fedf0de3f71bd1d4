#include "service/api/admin/backup_stream.h"

#include <string>
#include <utility>

#include "service/api/convert.h"

namespace rung::service {
namespace {

constexpr size_t kMostPieceBytes = 512 << 10;

// Starts the backup the first time. With no `backup`, it only shows that the caller may go on.
struct ReadBackupPiece {
  static constexpr CommandInfo kInfo{"Backup", Role::kAdmin, Growth::kNone};
  static constexpr bool kWholeServer = true;
  using Result = std::string;

  absl::StatusOr<Result> Run(Keyspace& keyspace) const {
    if (backup == nullptr) return "";
    if (*backup == nullptr) {
      RUNG_ASSIGN_OR_RETURN(*backup, engine.backups().Start(keyspace));
    }
    return (*backup)->Read();
  }

  Engine& engine;
  std::shared_ptr<storage::Backup>* backup = nullptr;
};

}  // namespace

void BackupStream::OnMessage(v1::BackupRequest request) {
  if (!request.has_time()) return SendLivePiece();
  const absl::StatusOr<WallTime> time = ToWallTime("time", request.time());
  if (!time.ok()) return stream().Finish(time.status());
  time_ = *time;
  SendPastPiece();
}

void BackupStream::Send(std::string piece) {
  if (piece.empty()) return stream().Finish(absl::OkStatus());
  v1::BackupResponse response;
  response.set_data(std::move(piece));
  Write(response);
}

void BackupStream::SendLivePiece() {
  Submit(ReadBackupPiece{stream().engine(), &backup_}, Duration::zero(),
         [this](absl::StatusOr<std::string> piece) {
           piece.ok() ? Send(*std::move(piece)) : stream().Finish(piece.status());
         });
}

void BackupStream::SendPastPiece() {
  if (sent_bytes_ < encoded_.size() || ended_) {
    std::string piece = encoded_.substr(sent_bytes_, kMostPieceBytes);
    sent_bytes_ += piece.size();
    return Send(std::move(piece));
  }
  encoded_.clear();
  sent_bytes_ = 0;
  Submit(ReadBackupPiece{stream().engine()}, Duration::zero(), [this](const auto& allowed) {
    if (!allowed.ok() || closed()) return stream().Finish(allowed.status());
    if (!past_) {
      absl::StatusOr<storage::Past> past = reader_.Open(stream().engine(), *time_);
      if (!past.ok()) return stream().Finish(past.status());
      past_.emplace(*std::move(past));
      encoder_.emplace(*time_, encoded_);
    }
    reader_.Read(
        stream(), [this] { return ReadPast(); },
        [this, self = shared_from_this()](const absl::Status& status) {
          status.ok() ? SendPastPiece() : stream().Finish(status);
        });
  });
}

absl::Status BackupStream::ReadPast() {
  std::string effects;
  RUNG_RETURN_IF_ERROR(past_->Step([&](std::string_view more) {
    effects.append(more);
    return absl::OkStatus();
  }));
  encoder_->Add(effects);
  ended_ = past_->finished();
  if (ended_) encoder_->Finish();
  return absl::OkStatus();
}

}  // namespace rung::service

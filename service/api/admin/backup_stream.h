#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "rung/v1/admin.pb.h"
#include "service/api/admin/past_reader.h"
#include "service/api/stream.h"
#include "storage/backup/backup.h"

namespace rung::service {

// AdminService.Backup. Each piece is a request to the engine, so it shows only committed writes,
// and the next is made only when the connection has taken it. A backup of a past moment is read
// from the log instead.
class BackupStream final : public TypedStreamHandler<v1::BackupRequest, v1::BackupResponse> {
 public:
  BackupStream(std::shared_ptr<Stream> stream, std::shared_ptr<PastReaders> readers)
      : TypedStreamHandler(std::move(stream)), reader_(std::move(readers)) {}

 private:
  void OnMessage(v1::BackupRequest request) override;
  void OnWritten() override { time_ ? SendPastPiece() : SendLivePiece(); }
  void OnClose(size_t /*unsent*/) override { reader_.Close(); }
  void Send(std::string piece);
  void SendLivePiece();
  void SendPastPiece();
  absl::Status ReadPast();

  std::shared_ptr<storage::Backup> backup_;

  // For a past moment.
  std::optional<WallTime> time_;
  PastReader reader_;
  std::optional<storage::Past> past_;
  std::optional<storage::BackupEncoder> encoder_;
  std::string encoded_;
  size_t sent_bytes_ = 0;  // Of `encoded_`.
  bool ended_ = false;     // It has the last frame.
};

}  // namespace rung::service

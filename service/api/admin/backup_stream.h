#pragma once

#include <memory>

#include "rung/v1/admin.pb.h"
#include "service/api/stream.h"
#include "storage/backup/backup.h"

namespace rung::service {

// AdminService.Backup. Each piece is a request to the engine, so it shows only committed writes,
// and the next is made only when the connection has taken it.
class BackupStream final : public TypedStreamHandler<v1::BackupRequest, v1::BackupResponse> {
 public:
  using TypedStreamHandler::TypedStreamHandler;

 private:
  void OnMessage(v1::BackupRequest /*request*/) override { SendNextPiece(); }
  void OnWritten() override { SendNextPiece(); }
  void SendNextPiece();

  std::shared_ptr<storage::Backup> backup_;
};

}  // namespace rung::service

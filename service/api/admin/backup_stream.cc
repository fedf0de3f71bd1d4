#include "service/api/admin/backup_stream.h"

#include <string>
#include <utility>

namespace rung::service {
namespace {

// Starts the backup the first time.
struct ReadBackupPiece {
  static constexpr CommandInfo kInfo{"Backup", Role::kAdmin, Growth::kNone};
  static constexpr bool kWholeServer = true;
  using Result = std::string;

  absl::StatusOr<Result> Run(Keyspace& keyspace) const {
    if (backup == nullptr) {
      RUNG_ASSIGN_OR_RETURN(backup, engine.backups().Start(keyspace));
    }
    return backup->Read();
  }

  Engine& engine;
  std::shared_ptr<storage::Backup>& backup;
};

}  // namespace

void BackupStream::SendNextPiece() {
  Submit(ReadBackupPiece{stream().engine(), backup_}, Duration::zero(),
         [this](absl::StatusOr<std::string> piece) {
           if (!piece.ok() || piece->empty()) return stream().Finish(piece.status());
           v1::BackupResponse response;
           response.set_data(*std::move(piece));
           Write(response);
         });
}

}  // namespace rung::service

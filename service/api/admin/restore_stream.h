#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "core/history/restore.h"
#include "rung/v1/admin.pb.h"
#include "service/api/admin/past_reader.h"
#include "service/api/stream.h"

namespace rung::service {

void SetRestoredKey(const RestoredKey& restored, v1::RestoredKey& out);

// AdminService.RestoreKey. It takes turns between reading a piece of the key from the log, on
// another thread, and handing that to the engine.
class RestoreStream final
    : public TypedStreamHandler<v1::RestoreKeyRequest, v1::RestoreKeyResponse> {
 public:
  RestoreStream(std::shared_ptr<Stream> stream, std::shared_ptr<PastReaders> readers)
      : TypedStreamHandler(std::move(stream)), reader_(std::move(readers)) {}

 private:
  void OnMessage(v1::RestoreKeyRequest request) override;
  void OnClose(size_t /*unsent*/) override { reader_.Close(); }
  void LoadPiece();
  void OnLoaded(const RestoreKey::Result& result);
  absl::Status ReadPiece();
  void GiveUp(const absl::Status& why);

  v1::RestoreKeyRequest request_;
  RestoreKey restore_;  // Points into the request and the piece.
  PastReader reader_;
  std::optional<storage::PastKey> past_;
  std::string piece_;
};

}  // namespace rung::service

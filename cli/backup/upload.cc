#include "cli/backup/upload.h"

#include <chrono>
#include <filesystem>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "cli/backup/common.h"
#include "core/base/bytes.h"
#include "core/history/key_rows.h"
#include "core/keyspace/staging.h"

namespace rung::cli {
namespace {

constexpr size_t kUploadPieceBytes = 1 << 20;

// Whole effects, up to the first that ends past kUploadPieceBytes.
std::string_view FirstPiece(std::string_view effects) {
  ByteReader in(effects);
  const auto taken = [&] { return effects.size() - ByteReader(in).Rest().size(); };
  while (taken() < kUploadPieceBytes && !in.empty()) ReadEffect(in);
  return effects.substr(0, taken());
}

}  // namespace

v1::RestoredKey UploadKeyFrom(const std::string& path, const std::string& key,
                              const std::string& destination, const Connection& server) {
  if (std::error_code ignored; path == "-" || std::filesystem::is_fifo(path, ignored)) {
    throw Failure("--from reads its file twice, so it cannot be a pipe; save the backup first");
  }
  KeyFinder finder(key);
  const WallTime started = ReadBackupFile(
      path, "Checking", [&](std::string_view effects) { return finder.Add(effects); });
  if (!finder.found()) {
    throw Failure(
        absl::StrFormat("%s has no key \"%s\"; `rung verify --keys` lists those it has", path, key),
        ExitCode::kNotFound);
  }

  v1::UploadKeyRequest request;
  request.set_key(key);
  request.set_destination(destination);
  *request.mutable_time() = ToTimestamp(started);
  absl::Cleanup cancel = [&] {
    request.clear_effects();
    request.set_cancel(true);
    if (request.upload() != 0) server.client().Call(request).IgnoreError();
  };
  auto sent_at = std::chrono::steady_clock::now();
  const auto send = [&](std::string_view effects) {
    request.set_effects(std::string(effects));
    v1::UploadKeyResponse response = server.Call(request);
    request.set_upload(response.upload());
    sent_at = std::chrono::steady_clock::now();
    return response;
  };

  KeyPicker picker(*finder.found());
  std::string unsent;
  const WallTime started_again = ReadBackupFile(path, "Restoring", [&](std::string_view effects) {
    absl::Status status = picker.Pick(effects, unsent);
    while (unsent.size() >= kUploadPieceBytes ||
           std::chrono::steady_clock::now() - sent_at > Staging::kPatience / 4) {
      const std::string_view piece = FirstPiece(unsent);
      send(piece);
      unsent.erase(0, piece.size());
    }
    return status;
  });
  if (started_again != started) {
    throw Failure(path + " was replaced while it was being read; retry");
  }
  request.set_last(true);
  v1::RestoredKey restored = send(unsent).restored();
  std::move(cancel).Cancel();
  return restored;
}

}  // namespace rung::cli

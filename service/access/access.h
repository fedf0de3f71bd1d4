#pragma once

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "service/access/access_files.h"
#include "service/access/caller_table.h"
#include "service/access/tls.h"
#include "service/access/watched_files.h"
#include "service/log/logging.h"
#include "storage/mutex.h"

namespace rung::service {

// Who may connect, and who they are: the tokens and certificates that the ports share. What a
// caller may then do is for the engine to enforce. The const methods are thread-safe.
class Access {
 public:
  explicit Access(const AccessFiles& files);

  // Call once, before serving.
  absl::Status Load();
  // Takes up the files that have changed. A bad one is logged, and what it was to replace stays.
  // Returns whether the token file changed, and so whether callers may have been revoked.
  bool Reload();

  bool needs_token() const { return !files_.tokens.empty(); }
  bool needs_certificate() const { return !files_.tls_client_ca.empty(); }
  const std::string& peer_name() const { return files_.tls_peer_name; }
  // Null without TLS.
  std::shared_ptr<const TlsIdentity> tls() const;

  // The caller that has this secret, or else null.
  const Caller* Identify(std::string_view secret) const { return callers_.Find(secret); }
  // Logs that a client was turned away. The reason must hold nothing that the client sent.
  void NoteRefusal(std::string_view peer, std::string_view reason) const;

 private:
  absl::Status LoadTokens(bool may_be_empty);
  absl::Status LoadTls();

  const AccessFiles files_;
  WatchedFiles token_file_;
  WatchedFiles tls_files_;
  CallerTable callers_;
  mutable ThrottledLog refusals_;

  mutable Mutex tls_mutex_;
  std::shared_ptr<const TlsIdentity> tls_ ABSL_GUARDED_BY(tls_mutex_);
};

}  // namespace rung::service

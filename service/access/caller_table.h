#pragma once

#include <array>
#include <deque>
#include <span>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "service/access/token_file.h"
#include "service/engine/caller.h"
#include "storage/mutex.h"

namespace rung::service {

// The callers that secrets stand for. Thread-safe.
class CallerTable {
 public:
  // Null if there is no such token. The caller lasts as long as this table.
  const Caller* Find(std::string_view secret) const;
  // Revokes each caller whose line is gone or differs, and returns how many that was.
  int Replace(std::span<const TokenLine> lines);

 private:
  // Secrets are compared by their SHA-256, so the time that takes says nothing about them.
  using Digest = std::array<unsigned char, 32>;
  static Digest DigestOf(std::string_view secret);

  mutable Mutex mutex_;
  absl::flat_hash_map<Digest, Caller*> current_ ABSL_GUARDED_BY(mutex_);
  // With the revoked ones, which connections may still point to.
  std::deque<Caller> callers_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace rung::service

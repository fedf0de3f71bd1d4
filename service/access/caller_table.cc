#include "service/access/caller_table.h"

#include <openssl/sha.h>

#include <utility>

namespace rung::service {

CallerTable::Digest CallerTable::DigestOf(std::string_view secret) {
  Digest digest;
  SHA256(reinterpret_cast<const unsigned char*>(secret.data()), secret.size(), digest.data());
  return digest;
}

const Caller* CallerTable::Find(std::string_view secret) const {
  const Digest digest = DigestOf(secret);
  const MutexLock lock(mutex_);
  const auto found = current_.find(digest);
  return found == current_.end() ? nullptr : found->second;
}

int CallerTable::Replace(std::span<const TokenLine> lines) {
  const MutexLock lock(mutex_);
  absl::flat_hash_map<Digest, Caller*> former = std::exchange(current_, {});
  for (const TokenLine& line : lines) {
    const Digest digest = DigestOf(line.secret);
    const auto same = former.find(digest);
    if (same != former.end() && same->second->name == line.name &&
        same->second->grant == line.grant) {
      current_.insert(former.extract(same));
    } else {
      Caller& caller = callers_.emplace_back();
      caller.name = line.name;
      caller.grant = line.grant;
      current_[digest] = &caller;
    }
  }
  for (const auto& [digest, caller] : former) caller->revoked = true;
  return static_cast<int>(former.size());
}

}  // namespace rung::service

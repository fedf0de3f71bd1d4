#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/btree_set.h"
#include "absl/status/statusor.h"
#include "core/base/time.h"
#include "core/container/fifo_table.h"
#include "core/container/string_table.h"
#include "core/keyspace/dump.h"
#include "core/keyspace/effects.h"

namespace rung {

// Names one batch of a client that numbers them.
struct BatchNumber {
  static constexpr uint64_t kFirst = 1;

  std::string_view caller;
  std::string_view client_id;
  uint64_t sequence = 0;
  uint64_t answered_below = 0;  // The client has its answers to all earlier ones.
};

// For each client that numbers its batches, the replies that it may not have received. A repeat
// gets its first reply, so memory follows the batches in flight and not the batches sent.
//
// A client is forgotten once it has been silent for `lifetime`, or sooner to stay within the limit.
// That is safe, since an unknown client may only start at the first number. Not thread-safe.
class ClientTable {
 public:
  static constexpr size_t kMaxClientIdBytes = 64;

  ClientTable(Journal& journal, Duration lifetime) : journal_(journal), lifetime_(lifetime) {}

  size_t size() const { return clients_.size(); }
  size_t bytes() const { return bytes_ + retired_.bytes(); }
  void set_limit(size_t bytes) { limit_ = bytes; }

  // The first reply, if this is a repeat. Fails if the batch must not run. The view is good until
  // the next change.
  absl::StatusOr<std::optional<std::string_view>> Find(const BatchNumber& batch) const;
  // A reply that is not `logged` may be forgotten at a restart, so its batch may run again.
  void Add(const BatchNumber& batch, std::string_view reply, const Now& now, bool logged = true);

  // As Receipts::Withhold.
  uint64_t Withhold(std::string_view text, uint64_t cursor, size_t bytes);

  SteadyTime next_expiry() const {
    return by_expiry_.empty() ? SteadyTime::max() : by_expiry_.begin()->first;
  }
  // Forgets a bounded number of silent clients.
  void Expire(SteadyTime now);
  // Forgets everything, without logging that.
  void Clear();

  absl::Status Apply(const Row& row, const Now& now);
  // Takes two parts.
  void Dump(Dumper& dump, uint64_t first_part) const;

 private:
  struct Client {
    size_t BytesBelow(uint64_t sequence) const;

    uint64_t answered_below = 0;
    WallTime expiry;  // For rows; `deadline` decides.
    SteadyTime deadline;
    size_t bytes = 0;
    std::map<uint64_t, std::string> replies;  // By sequence.
  };
  struct Reply;

  void Put(std::string_view key, const Reply& reply, const Now& now);
  void WithholdReply(Client& client, uint64_t sequence);
  void Erase(std::string_view key);
  void ForgetLongestSilent();

  Journal& journal_;
  const Duration lifetime_;
  size_t limit_ = SIZE_MAX;
  size_t bytes_ = 0;
  StringTable<Client> clients_;  // By caller and client id.
  absl::btree_set<std::pair<SteadyTime, std::string>> by_expiry_;
  // The latest clients to be forgotten. A late copy of its first batch would make one look new.
  FifoTable retired_;
};

}  // namespace rung

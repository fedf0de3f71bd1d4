#include "core/keyspace/client_table.h"

#include <algorithm>
#include <chrono>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/base/limits.h"
#include "core/base/reason.h"
#include "core/base/status.h"
#include "core/keyspace/erasures.h"

namespace rung {
namespace {

constexpr int kClientsPerSlice = 256;
constexpr size_t kMostRetiredClients = 10'000;
// What the containers take, besides keys and replies.
constexpr size_t kBytesPerClient = 160;
constexpr size_t kBytesPerReply = 80;

std::string ClientKey(const BatchNumber& batch) {
  return ByteWriter().Bytes(batch.caller).Raw(batch.client_id).str();
}

size_t ClientBytes(std::string_view key) { return kBytesPerClient + 2 * key.size(); }

}  // namespace

// One row. Its key is the client's alone, so that erasing the row forgets the client: applying it
// adds this reply to the others, and drops those that have been answered.
struct ClientTable::Reply {
  static std::optional<Reply> FromRow(std::string_view row) {
    ByteReader in(row);
    const Reply reply{WallTime(Duration(in.Signed())), in.Varint(), in.Varint(), in.Rest()};
    return in.ok() ? std::optional(reply) : std::nullopt;
  }
  ByteWriter ToRow() const {
    ByteWriter row;
    row.Signed(expiry.time_since_epoch().count()).Varint(answered_below).Varint(sequence);
    row.Raw(bytes);
    return row;
  }

  WallTime expiry;
  uint64_t answered_below;
  uint64_t sequence;
  std::string_view bytes;
};

size_t ClientTable::Client::BytesBelow(uint64_t sequence) const {
  size_t sum = 0;
  for (auto reply = replies.begin(); reply != replies.lower_bound(sequence); ++reply) {
    sum += kBytesPerReply + reply->second.size();
  }
  return sum;
}

absl::StatusOr<std::optional<std::string_view>> ClientTable::Find(const BatchNumber& batch) const {
  RUNG_RETURN_IF_ERROR(CheckBytes("client_id", batch.client_id.size(), kMaxClientIdBytes));
  if (batch.client_id.empty() || batch.sequence < BatchNumber::kFirst) {
    return absl::InvalidArgumentError("a numbered batch needs a client_id, and a sequence from 1");
  }
  const std::string key = ClientKey(batch);
  const Client* client = clients_.Find(key);
  if (client == nullptr && (batch.sequence > BatchNumber::kFirst || retired_.Find(key))) {
    return ErrorFor(Reason::kClientUnknown,
                    "the server has forgotten this client_id, and cannot tell whether this batch "
                    "ran before; start again with a new client_id, at sequence 1");
  }
  const uint64_t mark = std::max(batch.answered_below, client ? client->answered_below : 0);
  if (batch.sequence < mark) {
    return absl::FailedPreconditionError(
        absl::StrFormat("sequence %d is below answered_below, %d; give each batch a new number",
                        batch.sequence, mark));
  }
  if (client == nullptr) return std::nullopt;
  if (const auto reply = client->replies.find(batch.sequence); reply != client->replies.end()) {
    return std::optional<std::string_view>(reply->second);
  }
  // The oldest batch always runs, since the client cannot raise its mark without that answer.
  if (batch.sequence == mark || client->bytes - client->BytesBelow(mark) < limit_ / 2) {
    return std::nullopt;
  }
  return absl::ResourceExhaustedError(
      absl::StrFormat("%s of replies are kept for this client; raise answered_below as they arrive",
                      FormatBytes(client->bytes)));
}

void ClientTable::Add(const BatchNumber& batch, std::string_view reply, const Now& now,
                      bool logged) {
  const std::string key = ClientKey(batch);
  const Reply kept{now.wall + lifetime_, batch.answered_below, batch.sequence, reply};
  if (logged && journal_.enabled()) {
    journal_.Record({kRootId, {{kClientTable, key, kept.ToRow().view()}}});
  }
  Put(key, kept, now);
  while (bytes_ > limit_) ForgetLongestSilent();
}

uint64_t ClientTable::Withhold(std::string_view text, uint64_t cursor, size_t bytes) {
  size_t seen = 0;
  return clients_.Scan(cursor, [&](std::string_view key, const Client& client) {
    for (const auto& [sequence, reply] : client.replies) {
      if (reply.find(text) == std::string::npos) continue;
      const Reply withheld{client.expiry, client.answered_below, sequence, kWithheldReply};
      journal_.Record({kRootId, {{kClientTable, key, withheld.ToRow().view()}}});
      WithholdReply(*clients_.Find(key), sequence);
    }
    seen += client.bytes;
    return seen < bytes;
  });
}

void ClientTable::WithholdReply(Client& client, uint64_t sequence) {
  const auto found = client.replies.find(sequence);
  if (found == client.replies.end() || found->second.empty()) return;
  const size_t freed = found->second.size() - kWithheldReply.size();
  std::string(kWithheldReply).swap(found->second);
  client.bytes -= freed;
  bytes_ -= freed;
}

// Rows may come twice or out of order, when the log is replayed over a checkpoint.
void ClientTable::Put(std::string_view key, const Reply& reply, const Now& now) {
  const auto [handle, is_new] = clients_.Insert(key);
  Client& client = clients_.value(handle);
  bytes_ -= client.bytes;
  if (is_new) client.bytes = ClientBytes(key);
  if (client.replies.try_emplace(reply.sequence, reply.bytes).second) {
    client.bytes += kBytesPerReply + reply.bytes.size();
  }
  client.answered_below = std::max(client.answered_below, reply.answered_below);
  client.bytes -= client.BytesBelow(client.answered_below);
  client.replies.erase(client.replies.begin(), client.replies.lower_bound(client.answered_below));
  bytes_ += client.bytes;
  if (reply.bytes == kWithheldReply) WithholdReply(client, reply.sequence);

  client.expiry = reply.expiry;
  const Duration left = std::clamp(reply.expiry, now.wall, now.wall + lifetime_) - now.wall;
  // Rounded, so that a busy client seldom moves in the index.
  const SteadyTime deadline =
      std::chrono::ceil<std::chrono::duration<int64_t, std::deci>>(now.steady + left);
  if (!is_new && deadline == client.deadline) return;
  by_expiry_.erase({std::exchange(client.deadline, deadline), std::string(key)});
  by_expiry_.emplace(deadline, key);
}

void ClientTable::Erase(std::string_view key) {
  const Client* client = clients_.Find(key);
  if (client == nullptr) return;
  bytes_ -= client->bytes;
  by_expiry_.erase({client->deadline, std::string(key)});
  clients_.Erase(key);
}

void ClientTable::Expire(SteadyTime now) {
  for (int i = 0; i < kClientsPerSlice && next_expiry() <= now; ++i) ForgetLongestSilent();
}

void ClientTable::ForgetLongestSilent() {
  const std::string key = by_expiry_.begin()->second;
  journal_.Record({kRootId, Row{kClientTable, key}});
  Erase(key);
  if (retired_.size() >= kMostRetiredClients) {
    journal_.Record({kRootId, Row{kRetiredClientTable, retired_.OldestKey()}});
    retired_.Erase(retired_.OldestKey());
  }
  journal_.Record({kRootId, Row{kRetiredClientTable, key, ""}});
  retired_.Put(key, "", SteadyTime::max());
}

void ClientTable::Clear() {
  clients_ = {};
  by_expiry_.clear();
  retired_ = {};
  bytes_ = 0;
}

absl::Status ClientTable::Apply(const Row& row, const Now& now) {
  if (row.table == kRetiredClientTable) {
    row.value ? retired_.Put(row.key, "", SteadyTime::max()) : retired_.Erase(row.key);
  } else if (!row.value) {
    Erase(row.key);
  } else if (const std::optional<Reply> reply = Reply::FromRow(*row.value)) {
    Put(row.key, *reply, now);
  } else {
    return absl::DataLossError("the row of a numbered batch is malformed");
  }
  return absl::OkStatus();
}

void ClientTable::Dump(Dumper& dump, uint64_t first_part) const {
  dump.ByScan(first_part, clients_, [&](std::string_view key, const Client& client) {
    for (const auto& [sequence, bytes] : client.replies) {
      const Reply reply{client.expiry, client.answered_below, sequence, bytes};
      dump.Put(kClientTable, key, reply.ToRow().view());
    }
  });
  dump.ByScan(first_part + 1, retired_, [&](std::string_view key, std::string_view value) {
    dump.Put(kRetiredClientTable, key, value);
  });
}

}  // namespace rung

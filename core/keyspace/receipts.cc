#include "core/keyspace/receipts.h"

#include <algorithm>
#include <string>
#include <vector>

#include "core/base/bytes.h"
#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/keyspace/erasures.h"

namespace rung {
namespace {

constexpr int kReceiptsPerSlice = 256;

std::string ReceiptKey(const RequestId& request) {
  return ByteWriter().Bytes(request.caller).Raw(request.id).str();
}

}  // namespace

// It is packed more tightly in memory than in its row, since a server may hold millions.
struct Receipts::Receipt {
  static Receipt Unpack(std::string_view packed) {
    ByteReader in(packed);
    const auto expiry = std::chrono::sys_seconds(std::chrono::seconds(in.Varint()));
    const uint64_t fingerprint = in.Fixed64();
    return {expiry, fingerprint, in.Rest()};
  }
  ByteWriter Pack() const {
    const auto seconds = std::chrono::ceil<std::chrono::seconds>(expiry.time_since_epoch());
    return ByteWriter().Varint(seconds.count()).Fixed64(fingerprint).Raw(reply);
  }

  // Only the first eight bytes of a row's fingerprint count.
  static std::optional<Receipt> FromRow(std::string_view row) {
    ByteReader in(row);
    const WallTime expiry{Duration(in.Signed())};
    ByteReader fingerprint(in.Bytes());
    const Receipt receipt{expiry, fingerprint.Fixed64(), in.Rest()};
    return in.ok() && fingerprint.ok() ? std::optional(receipt) : std::nullopt;
  }
  ByteWriter ToRow() const {
    return ByteWriter()
        .Signed(expiry.time_since_epoch().count())
        .Bytes(ByteWriter().Fixed64(fingerprint).view())
        .Raw(reply);
  }

  WallTime expiry;
  uint64_t fingerprint;
  std::string_view reply;
};

absl::StatusOr<std::optional<std::string_view>> Receipts::Find(const RequestId& request) const {
  RUNG_RETURN_IF_ERROR(CheckBytes("request_id", request.id.size(), kMaxRequestIdBytes));
  const std::optional<std::string_view> packed = rows_.Find(ReceiptKey(request));
  if (!packed) return std::nullopt;
  const Receipt receipt = Receipt::Unpack(*packed);
  if (receipt.fingerprint != request.fingerprint) {
    return absl::InvalidArgumentError(
        "request_id was recently used for a different request; give each request an id of its own");
  }
  return receipt.reply;
}

void Receipts::Add(const RequestId& request, std::string_view reply, const Now& now) {
  const std::string key = ReceiptKey(request);
  const Receipt receipt{now.wall + lifetime_, request.fingerprint, reply};
  if (journal_.enabled())
    journal_.Record({kRootId, {{kReceiptTable, key, receipt.ToRow().view()}}});
  Put(key, receipt, now);
}

uint64_t Receipts::Withhold(std::string_view text, uint64_t cursor, size_t bytes, const Now& now) {
  std::vector<std::pair<std::string, Receipt>> found;
  size_t seen = 0;
  cursor = rows_.Scan(cursor, [&](std::string_view key, std::string_view packed) {
    const Receipt receipt = Receipt::Unpack(packed);
    if (receipt.reply.find(text) != std::string_view::npos) {
      found.emplace_back(key, Receipt{receipt.expiry, receipt.fingerprint, kWithheldReply});
    }
    seen += key.size() + packed.size();
    return seen < bytes;
  });
  for (const auto& [key, receipt] : found) {
    journal_.Record({kRootId, {{kReceiptTable, key, receipt.ToRow().view()}}});
    Put(key, receipt, now);
  }
  return cursor;
}

void Receipts::Put(std::string_view key, const Receipt& receipt, const Now& now) {
  const Duration left = std::clamp(receipt.expiry, now.wall, now.wall + lifetime_) - now.wall;
  rows_.Put(key, receipt.Pack().view(), std::chrono::ceil<std::chrono::seconds>(now.steady + left));
}

void Receipts::Expire(SteadyTime now) {
  for (int i = 0; i < kReceiptsPerSlice && next_expiry() <= now; ++i) {
    journal_.Record({kRootId, Row{kReceiptTable, rows_.OldestKey()}});
    rows_.Erase(rows_.OldestKey());
  }
}

absl::Status Receipts::Apply(const Row& row, const Now& now) {
  if (!row.value) {
    rows_.Erase(row.key);
    return absl::OkStatus();
  }
  const std::optional<Receipt> receipt = Receipt::FromRow(*row.value);
  if (!receipt) return absl::DataLossError("the row of a request id is malformed");
  Put(row.key, *receipt, now);
  return absl::OkStatus();
}

void Receipts::Dump(Dumper& dump, uint64_t part) const {
  dump.ByScan(part, rows_, [&](std::string_view key, std::string_view packed) {
    dump.Put(kReceiptTable, key, Receipt::Unpack(packed).ToRow().view());
  });
}

}  // namespace rung

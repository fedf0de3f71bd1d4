#include "core/keyspace/receipts.h"

#include "core/base/bytes.h"
#include "core/base/limits.h"
#include "core/base/status.h"

namespace rung {
namespace {

constexpr int kReceiptsPerSlice = 256;

std::string ReceiptKey(const RequestId& request) {
  return ByteWriter().Bytes(request.caller).Raw(request.id).str();
}

struct Receipt {
  explicit Receipt(std::string_view row) {
    ByteReader in(row);
    expiry = WallTime(Duration(in.Signed()));
    fingerprint = in.Bytes();
    reply = in.Rest();
    well_formed = in.ok();
  }

  WallTime expiry;
  std::string_view fingerprint;
  std::string_view reply;
  bool well_formed;
};

}  // namespace

absl::StatusOr<std::optional<std::string_view>> Receipts::Find(const RequestId& request) const {
  RUNG_RETURN_IF_ERROR(CheckBytes("request_id", request.id.size(), kMaxRequestIdBytes));
  const std::string* row = rows_.Find(ReceiptKey(request));
  if (row == nullptr) return std::nullopt;
  const Receipt receipt(*row);
  if (receipt.fingerprint != request.fingerprint) {
    return absl::InvalidArgumentError(
        "request_id was used for a different request in the last ten minutes; give each request an "
        "id of its own");
  }
  return receipt.reply;
}

void Receipts::Add(const RequestId& request, std::string_view reply, WallTime now) {
  ByteWriter row;
  row.Signed((now + kLifetime).time_since_epoch().count()).Bytes(request.fingerprint).Raw(reply);
  Write({kReceiptTable, ReceiptKey(request), row.view()});
}

void Receipts::Expire(WallTime now) {
  for (int i = 0; i < kReceiptsPerSlice && next_expiry_ <= now; ++i) {
    Write({kReceiptTable, std::string(by_expiry_.At(0).member)});
  }
}

absl::Status Receipts::Apply(const Row& row) {
  if (row.value && !Receipt(*row.value).well_formed) {
    return absl::DataLossError("the row of a request id is malformed");
  }
  Write(row);
  return absl::OkStatus();
}

void Receipts::Dump(Dumper& dump, uint64_t part) const {
  dump.InOrder(part, by_expiry_, [&](const RankedItem& item) {
    dump.Put(kReceiptTable, item.member, *rows_.Find(item.member));
  });
}

void Receipts::Write(const Row& row) {
  journal_.Record({kRootId, row});
  if (row.value) {
    rows_[row.key] = *row.value;
    by_expiry_.Put(row.key, {TimeToWord(Receipt(*row.value).expiry)});
  } else {
    rows_.Erase(row.key);
    by_expiry_.Erase(row.key);
  }
  next_expiry_ = WallTime::max();
  if (by_expiry_.empty()) return;
  next_expiry_ =
      std::chrono::ceil<std::chrono::seconds>(WordToTime<WallTime>(by_expiry_.At(0).key[0]));
}

}  // namespace rung

// The commands on keys of any type.
#include <algorithm>
#include <chrono>

#include "absl/strings/str_format.h"
#include "core/keys/commands.h"
#include "service/resp/commands/members.h"
#include "service/resp/commands/table.h"
#include "service/resp/protocol/numbers.h"

namespace rung::service::resp {
namespace {

using Seconds = std::chrono::seconds;
using Millis = std::chrono::milliseconds;
using Description = DescribeKey::Result;

std::string_view RedisTypeName(ValueType type) {
  return type == ValueType::kSortedSet ? "zset" : TypeName(type);
}

std::optional<ValueType> TypeNamed(std::string_view name) {
  for (int number = 0; number < kValueTypeCount; ++number) {
    const auto type = static_cast<ValueType>(number);
    if (SameWord(name, RedisTypeName(type))) return type;
  }
  return std::nullopt;
}

void Del(Call& call) { call.Run(DeleteKeys{call.Rest()}, kAsInteger); }

void Exists(Call& call) { call.Run(CountKeys{call.Rest()}, kAsInteger); }

void DbSize(Call& call) { call.Run(CountAllKeys{}, kAsInteger); }

void Rename(Call& call) { call.Run(RenameKey{call.Word(), call.Word()}, kAsOk); }

void RenameNx(Call& call) {
  call.Run(RenameKey{.key = call.Word(), .destination = call.Word(), .replace = false}, kAsInteger);
}

void Flush(Call& call) {
  if (!call.Option("ASYNC")) call.Option("SYNC");
  call.Run(DeleteAllKeys{}, kAsOk);
}

void Type(Call& call) {
  call.Run(DescribeKey{call.Word()}, [](Writer& out, const Description& key) {
    out.Simple(key ? RedisTypeName(key->type) : "none");
  });
}

void ObjectEncoding(Call& call) {
  call.Run(DescribeKey{call.Word()}, [](Writer& out, const Description& key) {
    if (!key) return out.Null();
    out.Bulk(key->encoding == Encoding::kBtree ? "skiplist" : EncodingName(key->encoding));
  });
}

void MemoryUsage(Call& call) {
  const DescribeKey describe{call.Word()};
  // The answer is exact, so there is nothing to sample.
  while (call.Option("SAMPLES", 1)) {
    if (call.Integer() < 0) call.Fail();
  }
  call.Run(describe,
           [](Writer& out, const Description& key) { key ? out.Integer(key->bytes) : out.Null(); });
}

void WriteKeys(Writer& out, std::span<const ScanKeys::Key> keys) {
  out.Array(keys.size());
  for (const ScanKeys::Key& key : keys) out.Bulk(key.name);
}

void Keys(Call& call) {
  call.Run(ScanKeys{.pattern = call.Word()},
           [](Writer& out, const ScanKeys::Result& page) { WriteKeys(out, page.keys); });
}

void Scan(Call& call) {
  ScanKeys scan{.cursor = ReadCursor(call), .count = kDefaultScanCount};
  bool foreign_type = false;
  while (call.more()) {
    if (call.Option("TYPE", 1)) {
      scan.type = TypeNamed(call.Word());
      foreign_type = !scan.type;
    } else if (!ReadScanOption(call, scan.pattern, scan.count)) {
      call.Fail();
    }
  }
  const auto write = [](Writer& out, const ScanKeys::Result& page) {
    WriteCursor(out, page.cursor);
    WriteKeys(out, page.keys);
  };
  if (foreign_type) return call.Reply([write](Writer& out) { write(out, {}); });
  call.Run(scan, write);
}

// Whether a command's time counts from now or from 1970.
enum class Since { kNow, kEpoch };

Condition ReadExpiryCondition(Call& call) {
  Condition condition;
  auto& [nx, xx, gt, lt] = condition;
  while (call.Flag("NX", nx) || call.Flag("XX", xx) || call.Flag("GT", gt) || call.Flag("LT", lt)) {
  }
  if (call.more()) call.Fail(absl::StrFormat("ERR Unsupported option %.128s", call.Word()));
  if (!condition.Check().ok()) {
    call.Fail(nx ? "ERR NX and XX, GT or LT options at the same time are not compatible"
                 : "ERR GT and LT options at the same time are not compatible");
  }
  return condition;
}

template <typename Unit, Since kSince>
void Expire(Call& call) {
  const std::string_view key = call.Word();
  const std::optional<int64_t> count = ParseInteger(call.Word());
  const Condition condition = ReadExpiryCondition(call);
  if (!count) return call.Refuse(kNotAnInteger);
  if (std::clamp(Unit(*count), duration_cast<Unit>(Millis::min()),
                 duration_cast<Unit>(Millis::max())) != Unit(*count)) {
    call.Fail(absl::StrFormat("ERR invalid expire time in '%s' command", call.name()));
  }

  constexpr Unit kFarthest = duration_cast<Unit>(Duration::max() / 2);
  const Duration time = std::clamp(Unit(*count), -kFarthest, kFarthest);
  ExpireKey expire{key, time, condition};
  if (kSince == Since::kEpoch) expire.expiry = WallTime(time);
  call.Run(expire, kAsInteger);
}

void Persist(Call& call) { call.Run(ExpireKey{call.Word(), ExpireKey::Never{}}, kAsInteger); }

template <typename Unit, Since kSince>
void Ttl(Call& call) {
  call.Run(DescribeKey{call.Word()}, [](Writer& out, const Description& key) {
    if (!key || !key->expiry) return out.Integer(key ? -1 : -2);
    const Duration time =
        kSince == Since::kNow ? key->expiry->remaining : key->expiry->time.time_since_epoch();
    out.Integer((time + Duration(Unit(1)) / 2) / Unit(1));
  });
}

}  // namespace

std::vector<CommandSpec> KeyCommands() {
  using enum CommandSpec::Kind;
  constexpr CommandSpec::Keys kKeyAfterSubcommand{2, 2};
  return {
      {"dbsize", 1, kRead, kNoKeys, DbSize},
      {"del", -2, kWrite, kAllKeys, Del},
      {"exists", -2, kRead, kAllKeys, Exists},
      {"expire", -3, kWrite, kOneKey, Expire<Seconds, Since::kNow>},
      {"expireat", -3, kWrite, kOneKey, Expire<Seconds, Since::kEpoch>},
      {"expiretime", 2, kRead, kOneKey, Ttl<Seconds, Since::kEpoch>},
      {"flushall", -1, kWrite, kNoKeys, Flush},
      {"flushdb", -1, kWrite, kNoKeys, Flush},
      {"keys", 2, kRead, kNoKeys, Keys},
      {"memory", -2, kFamily, kNoKeys, nullptr},
      {"memory|usage", -3, kRead, kKeyAfterSubcommand, MemoryUsage},
      {"object", -2, kFamily, kNoKeys, nullptr},
      {"object|encoding", 3, kRead, kKeyAfterSubcommand, ObjectEncoding},
      {"persist", 2, kWrite, kOneKey, Persist},
      {"pexpire", -3, kWrite, kOneKey, Expire<Millis, Since::kNow>},
      {"pexpireat", -3, kWrite, kOneKey, Expire<Millis, Since::kEpoch>},
      {"pexpiretime", 2, kRead, kOneKey, Ttl<Millis, Since::kEpoch>},
      {"pttl", 2, kRead, kOneKey, Ttl<Millis, Since::kNow>},
      {"rename", 3, kWrite, kTwoKeys, Rename},
      {"renamenx", 3, kWrite, kTwoKeys, RenameNx},
      {"scan", -2, kRead, kNoKeys, Scan},
      {"ttl", 2, kRead, kOneKey, Ttl<Seconds, Since::kNow>},
      {"type", 2, kRead, kOneKey, Type},
      {"unlink", -2, kWrite, kAllKeys, Del},
  };
}

}  // namespace rung::service::resp

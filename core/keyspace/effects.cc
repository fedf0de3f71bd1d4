#include "core/keyspace/effects.h"

namespace rung {
namespace {

// An effect's first byte has one of these in its top two bits, and the table in the rest.
enum EffectKind : uint8_t { kPutEffect = 1, kEraseEffect = 2, kDropEffect = 3 };
constexpr int kTableBits = 6;

void AppendVarint(uint64_t value, std::string& out) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

void AppendSized(std::string_view bytes, std::string& out) {
  AppendVarint(bytes.size(), out);
  out.append(bytes);
}

}  // namespace

void AppendEffect(const Effect& effect, std::string& out) {
  const std::optional<Row>& row = effect.row;
  const EffectKind kind = !row ? kDropEffect : row->value ? kPutEffect : kEraseEffect;
  out.push_back(static_cast<char>(kind << kTableBits | (row ? row->table : 0)));
  AppendVarint(effect.id, out);
  if (kind != kDropEffect) AppendSized(row->key, out);
  if (kind == kPutEffect) AppendSized(*row->value, out);
}

bool ReadEffect(ByteReader& in, Effect& effect) {
  const uint8_t first = in.Byte();
  const int kind = first >> kTableBits;
  effect.id = in.Varint();
  effect.row.reset();
  if (kind != kDropEffect) {
    Row& row = effect.row.emplace();
    row.table = first & 0x3f;
    row.key = in.Bytes();
    if (kind == kPutEffect) row.value.emplace(in.Bytes());
  }
  return kind != 0 && in.ok();
}

}  // namespace rung

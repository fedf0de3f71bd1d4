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

std::optional<Effect> ReadEffect(ByteReader& in) {
  const uint8_t first = in.Byte();
  const int kind = first >> kTableBits;
  Effect effect{.id = in.Varint()};
  if (kind != kDropEffect) effect.row = Row{static_cast<Table>(first & 0x3f), in.Bytes()};
  if (kind == kPutEffect) effect.row->value = in.Bytes();
  if (kind == 0 || !in.ok()) return std::nullopt;
  return effect;
}

}  // namespace rung

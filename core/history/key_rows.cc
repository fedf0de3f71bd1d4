#include "core/history/key_rows.h"

#include <utility>

#include "core/base/bytes.h"

namespace rung {
namespace {

absl::Status MalformedEffect() { return absl::DataLossError("an effect is malformed"); }

// The name that the row gives its value, if it does that.
std::optional<std::string_view> NameIn(const Row& row) {
  if (!row.value || row.value->empty()) return std::nullopt;
  if (row.table == kCreationTable) return row.value->substr(1);
  return row.table == kNameTable ? row.value : std::nullopt;
}

}  // namespace

absl::Status KeyFinder::Add(std::string_view effects) {
  Effect effect;
  for (ByteReader in(effects); !in.empty();) {
    if (!ReadEffect(in, effect)) return MalformedEffect();
    const std::optional<Row>& row = effect.row;
    if (effect.id == kRootId) {
      if (row && row->table == kDropAllTable) holder_.reset();
      continue;
    }
    const std::optional<std::string_view> name = row ? NameIn(*row) : std::nullopt;
    if (name == key_) {
      holder_ = effect.id;
      renamed_ = row->table == kNameTable;
    }
    if (effect.id != holder_) continue;
    ++mentions_;
    if (!row || (name && name != key_)) holder_.reset();
  }
  return absl::OkStatus();
}

absl::Status KeyPicker::Pick(std::string_view effects, std::string& out) {
  Effect effect;
  for (ByteReader in(effects); !in.empty();) {
    const std::string_view rest = ByteReader(in).Rest();
    if (!ReadEffect(in, effect)) return MalformedEffect();
    if (effect.id != id_ || !effect.row || effect.row->table == kNameTable) continue;
    // A backup has it twice if the value was made just before the backup began, in the same commit.
    if (effect.row->table == kCreationTable && std::exchange(created_, true)) continue;
    if (created_) out.append(rest.substr(0, rest.size() - ByteReader(in).Rest().size()));
  }
  return absl::OkStatus();
}

}  // namespace rung

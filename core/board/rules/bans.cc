#include "core/board/rules/bans.h"

#include <algorithm>

#include "core/base/bytes.h"

namespace rung {

std::vector<Ban> Bans::InRow(std::string_view row) {
  std::vector<Ban> bans;
  for (ByteReader in(row); !in.empty();) {
    bans.push_back({in.Bytes(), static_cast<BanState>(in.Byte())});
  }
  return bans;
}

std::vector<Ban> Bans::Of(std::string_view member) const {
  const std::string* row = table_.rows().Find(member);
  return row == nullptr ? std::vector<Ban>() : InRow(*row);
}

std::optional<BanState> Bans::StateOf(std::string_view member, std::string_view prefix) const {
  const std::vector<Ban> bans = Of(member);
  const auto found = std::ranges::find(bans, prefix, &Ban::prefix);
  return found == bans.end() ? std::nullopt : std::optional(found->state);
}

bool Bans::Hide(std::string_view member, std::string_view board) const {
  return std::ranges::any_of(Of(member), [&](const Ban& ban) { return ban.Hides(board); });
}

void Bans::Set(std::string_view member, std::string_view prefix, std::optional<BanState> state) {
  std::vector<Ban> bans = Of(member);
  std::erase_if(bans, [&](const Ban& ban) { return ban.prefix == prefix; });
  if (state)
    bans.insert(std::ranges::lower_bound(bans, prefix, {}, &Ban::prefix), {prefix, *state});
  ByteWriter row;
  for (const Ban& ban : bans) row.Bytes(ban.prefix).Byte(static_cast<uint8_t>(ban.state));
  bans.empty() ? table_.Erase(member) : table_.Put(member, row.view());
}

}  // namespace rung

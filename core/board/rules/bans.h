// A ban hides a member on every board whose name starts with a prefix.
//
// Each entry's row says whether it is hidden, so a ban, and its lifting, has to be carried to the
// boards that exist. Until that is done it is recorded as unfinished.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/keyspace/root_table.h"

namespace rung {

inline constexpr size_t kMaxBansPerMember = 100;

// The numbers are part of the storage format.
enum class BanState : uint8_t { kInForce, kImposing, kLifting };

// The view is into the row.
struct Ban {
  bool Hides(std::string_view board) const {
    return state != BanState::kLifting && board.starts_with(prefix);
  }

  std::string_view prefix;
  BanState state;
};

// A view of the keyspace's table of bans, which has one row for each member.
class Bans {
 public:
  explicit Bans(RootTable& table) : table_(table) {}

  // In order of prefix.
  static std::vector<Ban> InRow(std::string_view row);
  std::vector<Ban> Of(std::string_view member) const;
  std::optional<BanState> StateOf(std::string_view member, std::string_view prefix) const;
  bool Hide(std::string_view member, std::string_view board) const;

  // None erases the ban.
  void Set(std::string_view member, std::string_view prefix, std::optional<BanState> state);

 private:
  RootTable& table_;
};

}  // namespace rung

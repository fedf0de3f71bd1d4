// A board's settings, as options and as a table.
#pragma once

#include <optional>
#include <vector>

#include "cli/board/common.h"
#include "cli/frame/calendar.h"

namespace rung::cli {

// The options that `board create` and `board update` share. Those that are not given keep their
// defaults on a new board, and their values on an existing one.
class SettingOptions {
 public:
  void Declare(CLI::App& command);

  bool empty() const { return paths_.empty() && !calendar_; }

  // Each throws a Failure if an option would start seasons or a calendar without saying so.
  void CheckForNewBoard() const;
  void CheckForUpdateOf(const v1::Board& board) const;

  // The settings that were given.
  v1::Board ToBoard(const std::string& name) const;

  // The fields that were given.
  google::protobuf::FieldMask Mask() const;

 private:
  using Setter = void (*)(v1::Board&, const std::string&);

  CLI::Option* Add(CLI::App& command, const std::string& name, const std::string& type_name,
                   const std::string& path, const std::string& help, Setter set);
  void DeclareRanking(CLI::App& command);
  void DeclareSeasons(CLI::App& command);
  void DeclareGroups(CLI::App& command);

  v1::Board given_;
  std::vector<std::string> paths_;
  bool manual_seasons_ = false;
  std::optional<v1::Calendar> calendar_;
};

Table SettingsTable(const v1::Board& board, const v1::Season& season, const Times& next_ends,
                    std::optional<int64_t> total = std::nullopt);

}  // namespace rung::cli

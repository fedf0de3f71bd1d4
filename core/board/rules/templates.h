// A template says what a score does to a missing board whose name starts with its prefix.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "absl/status/statusor.h"
#include "core/board/settings/settings.h"
#include "core/keyspace/root_table.h"

namespace rung {

struct BoardTemplate {
  // The row holds the settings, or is empty.
  static absl::StatusOr<BoardTemplate> Decode(std::string_view prefix, std::string_view row);

  auto reply_fields() const { return std::tie(prefix, settings); }

  std::string prefix;
  std::optional<BoardSettings> settings;  // None: the board must exist.
};

// The one with the longest prefix of `board`.
absl::StatusOr<std::optional<BoardTemplate>> FindTemplate(const RootTable& templates,
                                                          std::string_view board);

// That template's settings, or null if there is none. Fails with NotFound if the board must exist.
absl::StatusOr<std::unique_ptr<BoardSettings>> SettingsForNewBoard(const RootTable& templates,
                                                                   std::string_view board);

}  // namespace rung

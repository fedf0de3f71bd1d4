#include "core/board/rules/templates.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/status.h"

namespace rung {

absl::StatusOr<BoardTemplate> BoardTemplate::Decode(std::string_view prefix, std::string_view row) {
  BoardTemplate decoded{.prefix = std::string(prefix)};
  if (!row.empty()) {
    RUNG_ASSIGN_OR_RETURN(decoded.settings, BoardSettings::Decode(row));
  }
  return decoded;
}

absl::StatusOr<std::optional<BoardTemplate>> FindTemplate(const RootTable& templates,
                                                          std::string_view board) {
  for (std::string_view prefix = board;; prefix.remove_suffix(1)) {
    if (const std::string* row = templates.rows().Find(prefix)) {
      return BoardTemplate::Decode(prefix, *row);
    }
    if (prefix.empty()) return std::nullopt;
  }
}

absl::StatusOr<std::unique_ptr<BoardSettings>> SettingsForNewBoard(const RootTable& templates,
                                                                   std::string_view board) {
  if (templates.rows().empty()) return nullptr;
  RUNG_ASSIGN_OR_RETURN(std::optional<BoardTemplate> found, FindTemplate(templates, board));
  if (!found) return nullptr;
  if (!found->settings) {
    return absl::NotFoundError(absl::StrFormat(
        "there is no board \"%s\", and the template for \"%s\" says that it must exist; create it "
        "first",
        board, found->prefix));
  }
  if (found->settings->close_queue() == board) {
    return absl::FailedPreconditionError(
        absl::StrFormat("\"%s\" is the close queue of the template for \"%s\"; use another name",
                        board, found->prefix));
  }
  return std::make_unique<BoardSettings>(*std::move(found->settings));
}

}  // namespace rung

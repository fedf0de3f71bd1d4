// Templates: the settings with which a first score creates a board, or that it may not.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "core/board/rules/templates.h"
#include "core/keyspace/command.h"

namespace rung {

struct SetTemplate {
  static constexpr CommandInfo kInfo{"SetTemplate", Role::kOperator, Growth::kGrows};
  using Result = BoardTemplate;

  void ForEachKey(KeyVisitor visit) const;
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view prefix;
  std::optional<BoardSettings> settings;
  bool must_exist = false;
};

struct DeleteTemplate {
  static constexpr CommandInfo kInfo{"DeleteTemplate", Role::kOperator, Growth::kNone};
  using Result = std::monostate;

  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view prefix;
};

// Those whose own prefix starts with `prefix`.
struct ListTemplates {
  static constexpr CommandInfo kInfo{"ListTemplates", Role::kRead, Growth::kNone};
  struct Result {
    auto reply_fields() const { return std::tie(templates, next_page_token); }

    std::vector<BoardTemplate> templates;
    std::string next_page_token;
  };

  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view prefix;
  int64_t page_size = 0;
  std::string_view page_token;
  size_t reply_budget = kReplyBudgetBytes;
};

// The template that a first score to this name would go by, even one for a shorter prefix than the
// caller's token has.
struct GetTemplate {
  static constexpr CommandInfo kInfo{"GetTemplate", Role::kRead, Growth::kNone};
  using Result = std::optional<BoardTemplate>;

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view board;
};

}  // namespace rung

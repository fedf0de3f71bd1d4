#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define RUNG_RETURN_IF_ERROR(expression)                              \
  do {                                                                \
    if (absl::Status rung_status = (expression); !rung_status.ok()) { \
      return rung_status;                                             \
    }                                                                 \
  } while (false)

// RUNG_ASSIGN_OR_RETURN(Board* board, keyspace.Find<Board>(name));
#define RUNG_ASSIGN_OR_RETURN(target, ...) \
  RUNG_ASSIGN_OR_RETURN_AS(RUNG_JOIN(rung_result_, __LINE__), target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define RUNG_ASSIGN_OR_RETURN_AS(result, target, ...)  \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define RUNG_JOIN(a, b) RUNG_JOIN_EXPANDED(a, b)
#define RUNG_JOIN_EXPANDED(a, b) a##b

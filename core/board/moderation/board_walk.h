#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/board/value/board.h"
#include "core/keyspace/keyspace.h"

namespace rung {

// Visits one slice of the boards under `prefix`, in order of name, from the first that is not below
// `from`. Returns the name to go on from, or none after the last. If `visit` returns false, that is
// the name of the board that it was given.
std::optional<std::string> WalkBoards(Keyspace& keyspace, std::string_view prefix,
                                      std::string_view from, absl::FunctionRef<bool(Board&)> visit);

}  // namespace rung

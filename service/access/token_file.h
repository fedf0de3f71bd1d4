// The token file: a line for each token, with blank lines and # comments allowed.
//
//   NAME ROLE SECRET [PREFIX]
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/access/grant.h"

namespace rung::service {

struct TokenLine {
  std::string name;
  std::string secret;
  Grant grant;
};

// An error gives the number of the line and none of its words, since any of them may be a secret.
absl::StatusOr<std::vector<TokenLine>> ParseTokenFile(std::string_view text);

}  // namespace rung::service

// Where a Redis is, and how to log in to it.
#pragma once

#include <string>
#include <string_view>

namespace rung::cli {

struct RedisUrl {
  std::string user;
  std::string password;
  std::string host;
  int port = 6379;
  int database = 0;
};

// Reads redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]. The Failure for anything else does not
// quote the text, which may hold a password.
RedisUrl ParseRedisUrl(std::string_view text);

}  // namespace rung::cli

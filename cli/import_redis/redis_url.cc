#include "cli/import_redis/redis_url.h"

#include <charconv>
#include <cstdint>
#include <optional>

#include "cli/text/failure.h"

namespace rung::cli {
namespace {

[[noreturn]] void RefuseUrl() {
  throw Failure(
      "write the URL as redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], and a % in it as %25",
      ExitCode::kUsage);
}

uint16_t UrlNumber(std::string_view text, int base = 10) {
  uint16_t number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number, base);
  if (error != std::errc() || stop != end) RefuseUrl();
  return number;
}

std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  for (size_t at; (at = text.find('%')) != text.npos; text.remove_prefix(at + 3)) {
    if (at + 3 > text.size()) RefuseUrl();
    decoded += text.substr(0, at);
    decoded += static_cast<char>(UrlNumber(text.substr(at + 1, 2), 16));
  }
  return decoded.append(text);
}

// Cuts `text` at the separator at `position`, if there is one, and returns what followed it.
std::optional<std::string_view> CutAt(std::string_view& text, size_t position) {
  if (position == text.npos) return std::nullopt;
  const std::string_view tail = text.substr(position + 1);
  text = text.substr(0, position);
  return tail;
}

}  // namespace

RedisUrl ParseRedisUrl(std::string_view text) {
  if (text.starts_with("rediss://")) {
    throw Failure("TLS to Redis is not supported; give a redis:// URL, through a tunnel if need be",
                  ExitCode::kUsage);
  }
  constexpr std::string_view kScheme = "redis://";
  if (!text.starts_with(kScheme)) RefuseUrl();
  text.remove_prefix(kScheme.size());

  RedisUrl url;
  if (const auto address = CutAt(text, text.rfind('@'))) {
    const auto password = CutAt(text, text.find(':'));
    url.user = password ? PercentDecoded(text) : "";
    url.password = PercentDecoded(password.value_or(text));
    text = *address;
  }
  if (const auto database = CutAt(text, text.find('/')); database && !database->empty()) {
    url.database = UrlNumber(*database);
  }
  if (!text.ends_with(']')) {
    if (const auto port = CutAt(text, text.rfind(':'))) url.port = UrlNumber(*port);
  }
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (text.empty()) RefuseUrl();
  url.host = text;
  return url;
}

}  // namespace rung::cli

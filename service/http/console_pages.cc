#include "service/http/console_pages.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

// From console_files.s.
extern "C" const char rung_console_html[], rung_console_js[], rung_console_css[],
    rung_console_icon[];

namespace rung::service::http {
namespace {

constexpr char kPageHeaders[] =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'\r\n"
    "X-Frame-Options: DENY\r\n"
    "Cross-Origin-Opener-Policy: same-origin\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Referrer-Policy: same-origin\r\n"
    "Cache-Control: no-cache\r\n";

struct ConsoleFile {
  std::string_view path;
  std::string_view content_type;
  std::string_view content;
  std::string etag = absl::StrFormat("\"%x\"", XXH3_64bits(content.data(), content.size()));
  std::string headers = absl::StrCat(kPageHeaders, "ETag: ", etag, "\r\n");
};

}  // namespace

bool ServeConsole(const HttpRequest& request, Connection& connection) {
  static const std::array<ConsoleFile, 4> kFiles{{
      {"/", "text/html; charset=utf-8", rung_console_html},
      {"/console.js", "text/javascript; charset=utf-8", rung_console_js},
      {"/console.css", "text/css; charset=utf-8", rung_console_css},
      {"/icon.svg", "image/svg+xml", rung_console_icon},
  }};
  const auto* file = std::ranges::find(kFiles, request.path, &ConsoleFile::path);
  if (file == kFiles.end() || !request.asks_for_page()) return false;
  const std::string_view cached = request.Header("if-none-match").value_or("");
  connection.Respond({cached.find(file->etag) != cached.npos ? "304 Not Modified" : "200 OK",
                      file->content_type, file->content, file->headers});
  return true;
}

}  // namespace rung::service::http

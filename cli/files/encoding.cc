#include "cli/files/encoding.h"

#include <iconv.h>

#include <memory>

#include "absl/strings/str_format.h"
#include "cli/files/lines.h"
#include "cli/text/unicode.h"

namespace rung::cli {

std::string ConvertToUtf8(std::string bytes, const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    throw Failure(
        absl::StrFormat("--encoding %s is not known; `iconv -l` lists the names", Quoted(encoding)),
        ExitCode::kUsage);
  }
  size_t unread = bytes.size();
  size_t room = 4 * unread;  // The most that a character takes in UTF-8.
  const auto text = std::make_unique_for_overwrite<char[]>(room);
  char* in = bytes.data();
  char* out = text.get();
  iconv(converter, &in, &unread, &out, &room);
  iconv(converter, nullptr, nullptr, &out, &room);  // Some encodings hold the last character back.
  iconv_close(converter);
  if (unread == 0) return {text.get(), out};
  throw BadLine(LineAfter({text.get(), out}),
                absl::StrFormat("the file is not %s text. Check --encoding.", encoding));
}

std::string_view RequireUtf8(std::string_view bytes) {
  if (const size_t valid = Utf8PrefixLength(bytes); valid < bytes.size()) {
    throw NotUtf8(LineAfter(bytes.substr(0, valid)));
  }
  return bytes.substr(bytes.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

Failure NotUtf8(int64_t line) {
  return BadLine(line,
                 "the file is not UTF-8 text. Name its encoding, as in --encoding windows-1252 or "
                 "--encoding utf-16, or save it as UTF-8 (in Excel: \"CSV UTF-8\").");
}

}  // namespace rung::cli

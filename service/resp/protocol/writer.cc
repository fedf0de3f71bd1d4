#include "service/resp/protocol/writer.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "service/resp/protocol/numbers.h"

namespace rung::service::resp {

void Writer::Double(double value) {
  const ScoreText text(value);
  resp3() ? Line(',', text.view()) : Bulk(text.view());
}

void Writer::Bulk(std::string_view bytes) {
  Number('$', bytes.size());
  out_ += bytes;
  out_ += '\r';
  out_ += '\n';
}

void Writer::Text(std::string_view text) {
  if (!resp3()) return Bulk(text);
  constexpr std::string_view kFormat = "txt:";
  Number('=', kFormat.size() + text.size());
  out_.append(kFormat).append(text).append("\r\n");
}

void Writer::Line(char type, std::string_view text) {
  out_ += type;
  out_ += text;
  std::replace_if(
      out_.end() - text.size(), out_.end(), [](char c) { return c == '\r' || c == '\n'; }, ' ');
  out_ += "\r\n";
}

void Writer::Number(char type, int64_t value) {
  std::array<char, 24> line = {type};
  char* end = std::to_chars(&line[1], &line[22], value).ptr;
  *end++ = '\r';
  *end++ = '\n';
  out_.append(line.data(), end - line.data());
}

}  // namespace rung::service::resp

#include "cli/text/unicode.h"

#include <utf8proc.h>

#include <cstdlib>
#include <memory>

#include "absl/strings/str_format.h"

namespace rung::cli {
namespace {

// A code point, or else one byte that does not begin one.
struct Character {
  std::string_view bytes;
  int32_t code_point;
  bool valid;
};

Character TakeCharacter(std::string_view& text) {
  int32_t code_point = 0;
  const auto length =
      utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), text.size(), &code_point);
  const Character character{text.substr(0, length > 0 ? length : 1), code_point, length > 0};
  text.remove_prefix(character.bytes.size());
  return character;
}

bool ControlsTheTerminal(int32_t code_point) {
  const utf8proc_property_t& property = *utf8proc_get_property(code_point);
  switch (property.bidi_class) {
    case UTF8PROC_BIDI_CLASS_LRE:
    case UTF8PROC_BIDI_CLASS_LRO:
    case UTF8PROC_BIDI_CLASS_LRI:
    case UTF8PROC_BIDI_CLASS_RLE:
    case UTF8PROC_BIDI_CLASS_RLO:
    case UTF8PROC_BIDI_CLASS_RLI:
    case UTF8PROC_BIDI_CLASS_FSI:
    case UTF8PROC_BIDI_CLASS_PDF:
    case UTF8PROC_BIDI_CLASS_PDI:
      return true;
    default:
      return property.category == UTF8PROC_CATEGORY_CC ||
             property.category == UTF8PROC_CATEGORY_ZL || property.category == UTF8PROC_CATEGORY_ZP;
  }
}

std::string Escape(const Character& character) {
  if (character.bytes == "\n") return "\\n";
  if (character.bytes == "\r") return "\\r";
  if (character.bytes == "\t") return "\\t";
  if (character.bytes.size() > 1) return absl::StrFormat("\\u%04x", character.code_point);
  return absl::StrFormat("\\x%02x", static_cast<uint8_t>(character.bytes[0]));
}

std::string MapText(uint8_t* (*map)(const uint8_t*), const std::string& text) {
  const std::unique_ptr<uint8_t, decltype(&std::free)> mapped(
      map(reinterpret_cast<const uint8_t*>(text.c_str())), &std::free);
  return mapped ? reinterpret_cast<const char*>(mapped.get()) : text;
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string printable;
  while (!text.empty()) {
    const Character character = TakeCharacter(text);
    if (character.valid && !ControlsTheTerminal(character.code_point)) {
      printable += character.bytes;
    } else {
      printable += Escape(character);
    }
  }
  return printable;
}

size_t DisplayWidth(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += utf8proc_charwidth(TakeCharacter(text).code_point);
  return width;
}

std::string Normalize(const std::string& text) { return MapText(utf8proc_NFKC, text); }

std::string FoldCase(const std::string& text) { return MapText(utf8proc_NFKC_Casefold, text); }

size_t Utf8PrefixLength(std::string_view text) {
  size_t length = 0;
  while (!text.empty()) {
    const Character character = TakeCharacter(text);
    if (!character.valid) break;
    length += character.bytes.size();
  }
  return length;
}

}  // namespace rung::cli

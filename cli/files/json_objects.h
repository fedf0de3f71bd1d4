// The objects of a JSON text, one at a time, with their numbers as exact as they were written.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rung::cli {

struct JsonValue {
  enum class Kind { kText, kNumber, kList, kOther };

  Kind kind = Kind::kText;  // Null is empty text.
  std::string text;
  std::vector<JsonValue> items;  // Of a list. What is nested deeper is left out.
};

// The fields in their order, repeated names included.
struct JsonObject {
  std::vector<std::string> names;
  std::vector<JsonValue> values;
};

enum class JsonShape { kObject, kArrayOfObjects };

// Visits each object. Returns what is wrong, if the text is not JSON of that shape.
std::optional<std::string> ForEachJsonObject(std::string_view text, JsonShape shape,
                                             const std::function<void(const JsonObject&)>& visit);

}  // namespace rung::cli

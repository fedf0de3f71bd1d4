#include "cli/files/json_objects.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "cli/text/values.h"

namespace rung::cli {
namespace {

class ObjectCollector final : public nlohmann::json::json_sax_t {
 public:
  using Kind = JsonValue::Kind;

  ObjectCollector(JsonShape shape, const std::function<void(const JsonObject&)>& visit)
      : depth_(shape == JsonShape::kObject ? kBetweenObjects : kBetweenObjects - 1),
        visit_(visit) {}

  const std::string& problem() const { return problem_; }

  bool null() override { return Add({}); }
  bool boolean(bool /*value*/) override { return Add({Kind::kOther}); }
  bool binary(binary_t& /*value*/) override { return Add({Kind::kOther}); }
  bool string(std::string& text) override { return Add({Kind::kText, std::move(text)}); }
  bool number_integer(int64_t value) override {
    return Add({Kind::kNumber, std::to_string(value)});
  }
  bool number_unsigned(uint64_t value) override {
    return Add({Kind::kNumber, std::to_string(value)});
  }
  // From 2^53 on the parser may have rounded a whole number, so it is passed on as written.
  bool number_float(double value, const std::string& written) override {
    return Add({Kind::kNumber, std::abs(value) < 0x1p53 ? FormatScore(value) : written});
  }

  bool start_object(size_t /*size*/) override {
    if (depth_ > kBetweenObjects) Add({Kind::kOther});
    ++depth_;
    return true;
  }
  bool key(std::string& name) override {
    if (depth_ == kInObject) object_.names.push_back(std::move(name));
    return true;
  }
  bool end_object() override {
    if (--depth_ == kBetweenObjects) visit_(std::exchange(object_, {}));
    return true;
  }

  bool start_array(size_t /*size*/) override {
    const bool expected = depth_ < kBetweenObjects || Add({Kind::kList});
    ++depth_;
    return expected;
  }
  bool end_array() override {
    --depth_;
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    constexpr size_t kMaxBytes = 200;  // The message quotes the input, at any length.
    const std::string_view message = error.what();
    problem_ = message.substr(message.find("] ") + 2, kMaxBytes);
    return false;
  }

 private:
  static constexpr int kBetweenObjects = 0;
  static constexpr int kInObject = 1;
  static constexpr int kInField = 2;

  bool Add(JsonValue value) {
    if (depth_ == kInObject)
      object_.values.push_back(std::move(value));
    else if (depth_ == kInField)
      object_.values.back().items.push_back(std::move(value));
    return depth_ > kBetweenObjects;
  }

  int depth_;
  const std::function<void(const JsonObject&)>& visit_;
  JsonObject object_;
  std::string problem_ = "this is not an object";
};

}  // namespace

std::optional<std::string> ForEachJsonObject(std::string_view text, JsonShape shape,
                                             const std::function<void(const JsonObject&)>& visit) {
  ObjectCollector collector(shape, visit);
  if (nlohmann::json::sax_parse(text, &collector)) return std::nullopt;
  return collector.problem();
}

}  // namespace rung::cli

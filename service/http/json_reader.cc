#include <google/protobuf/arena.h>
#include <google/protobuf/duration.pb.h>
#include <google/protobuf/field_mask.pb.h>
#include <google/protobuf/message.h>
#include <google/protobuf/timestamp.pb.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "service/api/decoded_size.h"
#include "service/http/json_codec.h"

namespace rung::service::http {
namespace {

namespace pb = google::protobuf;

constexpr size_t kMaxQuotedBytes = 200;  // Of the request, in an error.

template <typename Number>
std::optional<Number> NumberIn(const std::string& text) {
  Number number{};
  const char* end = text.data() + text.size();
  const std::from_chars_result read = std::from_chars(text.data(), end, number);
  if (read.ec == std::errc() && read.ptr == end) return number;
  if constexpr (std::is_integral_v<Number>) {
    // Such as 5.0 or 1e3, where no digit can have been lost.
    const std::optional<double> real = NumberIn<double>(text);
    if (real && std::abs(*real) < 0x1p53 && *real == std::trunc(*real) &&
        std::in_range<Number>(static_cast<int64_t>(*real))) {
      return static_cast<Number>(*real);
    }
  }
  return std::nullopt;
}

// Returns whether `text` is one of these.
bool ReadWellKnown(const std::string& text, pb::Message& message) {
  if (auto* span = pb::DynamicCastToGenerated<pb::Duration>(&message)) {
    absl::Duration parsed;
    if (!absl::ParseDuration(text, &parsed)) return false;
    span->set_seconds(absl::IDivDuration(parsed, absl::Seconds(1), &parsed));
    span->set_nanos(static_cast<int32_t>(absl::ToInt64Nanoseconds(parsed)));
  } else if (auto* time = pb::DynamicCastToGenerated<pb::Timestamp>(&message)) {
    absl::Time parsed;
    if (!absl::ParseTime(absl::RFC3339_full, text, &parsed, nullptr)) return false;
    const timespec parts = absl::ToTimespec(parsed);
    time->set_seconds(parts.tv_sec);
    time->set_nanos(static_cast<int32_t>(parts.tv_nsec));
  } else if (auto* mask = pb::DynamicCastToGenerated<pb::FieldMask>(&message)) {
    for (const absl::string_view path : absl::StrSplit(text, ',', absl::SkipEmpty())) {
      std::string& snake_case = *mask->add_paths();
      for (const char c : path) {
        if (absl::ascii_isupper(c)) snake_case += '_';
        snake_case += absl::ascii_tolower(c);
      }
    }
  } else {
    return false;
  }
  return true;
}

bool TakesAnObject(const pb::FieldDescriptor& field) {
  return field.message_type() != nullptr &&
         field.message_type()->well_known_type() == pb::Descriptor::WELLKNOWNTYPE_UNSPECIFIED;
}

std::string FormOf(const pb::FieldDescriptor& field) {
  if (TakesAnObject(field)) return "an object";
  if (const pb::Descriptor* type = field.message_type()) {
    if (type == pb::Duration::descriptor()) return R"(a duration such as "1.5s")";
    if (type == pb::Timestamp::descriptor()) return R"(a time such as "2030-01-31T19:00:00Z")";
    return "a string of field names, with commas between them";
  }
  if (const pb::EnumDescriptor* names = field.enum_type()) {
    std::string form = "one of";
    for (int i = 0; i < names->value_count(); ++i) form += " " + names->value(i)->name();
    return form;
  }
  if (field.type() == pb::FieldDescriptor::TYPE_BYTES) return "a string in base64";
  return absl::StrCat("of the type ", field.type_name());
}

// Fills a message as the text is read, and stops at the first thing that does not fit. So JSON is
// never followed deeper than the protos nest.
class JsonReader final : public nlohmann::json::json_sax_t {
 public:
  // `root` must be on an arena.
  explicit JsonReader(pb::Message& root) : root_(root) {}

  const std::string& problem() const { return problem_; }

  bool start_object(size_t /*size*/) override {
    if (open_.empty()) return Open({&root_});
    Level& level = open_.back();
    if (level.field->is_map()) return Open({level.message, level.field, Level::kMap});
    if (!TakesValue() || !TakesAnObject(*level.field)) return Mismatch();
    return Open({&NewMessage()});
  }
  bool start_array(size_t /*size*/) override {
    if (open_.empty() || open_.back().kind != Level::kMessage) return Mismatch();
    const Level& level = open_.back();
    if (!level.field->is_repeated() || level.field->is_map()) return Mismatch();
    return Open({level.message, level.field, Level::kArray});
  }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }

  bool key(std::string& name) override {
    Level& level = open_.back();
    if (level.kind == Level::kMap) {
      // A map is a list of entries in the message one level up.
      const Level& owner = open_[open_.size() - 2];
      level.message = owner.message->GetReflection()->AddMessage(owner.message, owner.field);
      level.field = owner.field->message_type()->map_key();
      const bool read = string(name);
      level.field = owner.field->message_type()->map_value();
      return read;
    }
    const pb::Descriptor& type = *level.message->GetDescriptor();
    level.field = type.FindFieldByName(name);
    if (level.field == nullptr) level.field = type.FindFieldByCamelcaseName(name);
    if (level.field == nullptr) {
      return Fail(
          absl::StrCat(type.name(), " has no field \"", name.substr(0, kMaxQuotedBytes), "\""));
    }
    if (std::ranges::count(level.seen, level.field) > 0) return Fail(Path() + " is given twice");
    level.seen.push_back(level.field);
    return true;
  }

  bool null() override {
    return (!open_.empty() && open_.back().kind == Level::kMessage) || Mismatch();
  }
  bool boolean(bool value) override { return Scalar(Kind::kBool, value ? "true" : "false"); }
  bool number_integer(int64_t value) override { return Scalar(Kind::kNumber, absl::StrCat(value)); }
  bool number_unsigned(uint64_t value) override {
    return Scalar(Kind::kNumber, absl::StrCat(value));
  }
  bool number_float(double /*value*/, const std::string& text) override {
    return Scalar(Kind::kNumber, text);
  }
  bool string(std::string& text) override { return Scalar(Kind::kString, text); }
  bool binary(binary_t& /*bytes*/) override { return Mismatch(); }
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const std::string_view text = error.what();  // After an id in brackets.
    return Fail("the JSON is not valid: " +
                std::string(text.substr(text.find("] ") + 2, kMaxQuotedBytes)));
  }

 private:
  enum class Kind { kBool, kNumber, kString };
  // An object or an array that has begun. The next value goes in `field` of `message`.
  struct Level {
    pb::Message* message;
    const pb::FieldDescriptor* field = nullptr;
    enum { kMessage, kMap, kArray } kind = kMessage;
    absl::InlinedVector<const pb::FieldDescriptor*, 8> seen;
  };

  bool Open(Level level) {
    open_.push_back(std::move(level));
    return true;
  }
  bool Close() {
    open_.pop_back();
    return true;
  }

  // Whether one value comes next, and not a list of them.
  bool TakesValue() {
    if (const absl::Status size = CheckDecodedSize(*root_.GetArena()); !size.ok()) {
      return Fail(std::string(size.message()));
    }
    const Level& level = open_.back();
    if (const pb::OneofDescriptor* choice = level.field->real_containing_oneof();
        choice != nullptr && level.message->GetReflection()->HasOneof(*level.message, choice)) {
      return Fail(
          absl::StrCat(Path(), " cannot go with another field of the oneof ", choice->name()));
    }
    return level.kind == Level::kArray || !level.field->is_repeated();
  }

  pb::Message& NewMessage() {
    const auto& [message, field, kind, seen] = open_.back();
    const pb::Reflection& fields = *message->GetReflection();
    return *(field->is_repeated() ? fields.AddMessage(message, field)
                                  : fields.MutableMessage(message, field));
  }

  template <typename Value>
  using Setter = void (pb::Reflection::*)(pb::Message*, const pb::FieldDescriptor*, Value) const;

  template <typename Value>
  bool Put(std::optional<Value> value, Setter<Value> set, Setter<Value> add) {
    if (!value) return false;
    const auto& [message, field, kind, seen] = open_.back();
    (message->GetReflection()->*(field->is_repeated() ? add : set))(message, field,
                                                                    *std::move(value));
    return true;
  }

  bool Scalar(Kind kind, const std::string& text) {
    return (!open_.empty() && TakesValue() && PutScalar(kind, text)) || Mismatch();
  }

  bool PutScalar(Kind kind, const std::string& text) {
    using pb::Reflection;
    using Field = pb::FieldDescriptor;
    const Field& field = *open_.back().field;
    switch (field.cpp_type()) {
      case Field::CPPTYPE_INT32:
        return Put(NumberIn<int32_t>(text), &Reflection::SetInt32, &Reflection::AddInt32);
      case Field::CPPTYPE_INT64:
        return Put(NumberIn<int64_t>(text), &Reflection::SetInt64, &Reflection::AddInt64);
      case Field::CPPTYPE_UINT32:
        return Put(NumberIn<uint32_t>(text), &Reflection::SetUInt32, &Reflection::AddUInt32);
      case Field::CPPTYPE_UINT64:
        return Put(NumberIn<uint64_t>(text), &Reflection::SetUInt64, &Reflection::AddUInt64);
      case Field::CPPTYPE_DOUBLE:
        return Put(NumberIn<double>(text), &Reflection::SetDouble, &Reflection::AddDouble);
      case Field::CPPTYPE_FLOAT:
        return Put(NumberIn<float>(text), &Reflection::SetFloat, &Reflection::AddFloat);
      case Field::CPPTYPE_BOOL:
        return kind == Kind::kBool &&
               Put<bool>(text == "true", &Reflection::SetBool, &Reflection::AddBool);
      case Field::CPPTYPE_ENUM: {
        const pb::EnumValueDescriptor* named = field.enum_type()->FindValueByName(text);
        return Put<int>(named != nullptr ? named->number() : NumberIn<int>(text),
                        &Reflection::SetEnumValue, &Reflection::AddEnumValue);
      }
      case Field::CPPTYPE_STRING: {
        std::string value;
        if (field.type() == Field::TYPE_STRING) {
          value = text;
        } else if (!absl::Base64Unescape(text, &value) &&
                   !absl::WebSafeBase64Unescape(text, &value)) {
          return false;
        }
        return kind == Kind::kString &&
               Put<std::string>(std::move(value), &Reflection::SetString, &Reflection::AddString);
      }
      case Field::CPPTYPE_MESSAGE:
        return kind == Kind::kString && ReadWellKnown(text, NewMessage());
    }
    return false;
  }

  // Such as operations.addScore.score.
  std::string Path() const {
    std::string path;
    for (const Level& level : open_) {
      if (level.kind == Level::kMessage)
        path += (path.empty() ? "" : ".") + level.field->json_name();
    }
    return path;
  }

  bool Mismatch() {
    if (open_.empty()) return Fail("the request must be a JSON object");
    const Level& level = open_.back();
    if (level.kind != Level::kMessage)
      return Fail("each of " + Path() + " must be " + FormOf(*level.field));
    const bool is_list = level.field->is_repeated() && !level.field->is_map();
    return Fail(Path() + " must be " + (is_list ? "an array" : FormOf(*level.field)));
  }

  // The first problem stands.
  bool Fail(std::string problem) {
    if (problem_.empty()) problem_ = std::move(problem);
    return false;
  }

  pb::Message& root_;
  absl::InlinedVector<Level, 4> open_;
  std::string problem_;
};

}  // namespace

absl::StatusOr<std::string> FromJson(const pb::Descriptor& type, std::string_view json) {
  if (json.empty()) return "";
  if (json.find('\0') != json.npos) {
    return absl::InvalidArgumentError("the JSON has a zero byte; send it in UTF-8, not UTF-16");
  }
  pb::Arena arena;
  pb::Message& message = *pb::MessageFactory::generated_factory()->GetPrototype(&type)->New(&arena);
  JsonReader reader(message);
  if (!nlohmann::json::sax_parse(json, &reader))
    return absl::InvalidArgumentError(reader.problem());
  return message.SerializeAsString();
}

}  // namespace rung::service::http

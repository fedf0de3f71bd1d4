#include <google/protobuf/arena.h>
#include <google/protobuf/message.h>
#include <google/protobuf/util/time_util.h>

#include <charconv>
#include <cmath>
#include <iterator>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/base/json.h"
#include "service/http/json_codec.h"

namespace rung::service::http {
namespace {

namespace pb = google::protobuf;

std::string JsonNumber(double number) {
  if (std::isnan(number)) return R"("NaN")";
  if (std::isinf(number)) return number > 0 ? R"("Infinity")" : R"("-Infinity")";
  // A whole score is written out, since some readers take 1e+06 for no integer.
  const auto form = std::abs(number) < 1e21 && number == std::trunc(number)
                        ? std::chars_format::fixed
                        : std::chars_format::general;
  char digits[32];
  return {digits, std::to_chars(digits, std::end(digits), number, form).ptr};
}

// A field's value, or that at `index` if it has many.
class FieldValue {
 public:
  FieldValue(const pb::Message& message, const pb::FieldDescriptor* field, int index = 0)
      : message_(message), field_(field), index_(index) {}

  void AppendTo(std::string& out) const;

 private:
  template <typename Value>
  Value Get(Value (pb::Reflection::*one)(const pb::Message&, const pb::FieldDescriptor*) const,
            Value (pb::Reflection::*many)(const pb::Message&, const pb::FieldDescriptor*, int)
                const) const {
    const pb::Reflection& fields = *message_.GetReflection();
    return field_->is_repeated() ? (fields.*many)(message_, field_, index_)
                                 : (fields.*one)(message_, field_);
  }

  const pb::Message& message_;
  const pb::FieldDescriptor* field_;
  int index_;
};

void AppendRepeated(const pb::Message& message, const pb::FieldDescriptor* field,
                    std::string& out) {
  const pb::Reflection& fields = *message.GetReflection();
  out += field->is_map() ? '{' : '[';
  for (int i = 0, size = fields.FieldSize(message, field); i < size; ++i) {
    if (i > 0) out += ',';
    if (field->is_map()) {
      const pb::Message& entry = fields.GetRepeatedMessage(message, field, i);
      FieldValue(entry, field->message_type()->map_key()).AppendTo(out);  // Always a string here.
      FieldValue(entry, field->message_type()->map_value()).AppendTo(out += ':');
    } else {
      FieldValue(message, field, i).AppendTo(out);
    }
  }
  out += field->is_map() ? '}' : ']';
}

void AppendMessage(const pb::Message& message, std::string& out) {
  using pb::util::TimeUtil;
  const pb::Descriptor* type = message.GetDescriptor();
  if (type->well_known_type() == pb::Descriptor::WELLKNOWNTYPE_DURATION) {
    out += JsonString(TimeUtil::ToString(static_cast<const pb::Duration&>(message)));
  } else if (type->well_known_type() == pb::Descriptor::WELLKNOWNTYPE_TIMESTAMP) {
    out += JsonString(TimeUtil::ToString(static_cast<const pb::Timestamp&>(message)));
  } else {
    std::vector<const pb::FieldDescriptor*> present;
    message.GetReflection()->ListFields(message, &present);
    out += '{';
    for (const pb::FieldDescriptor* field : present) {
      absl::StrAppend(&out, field == present.front() ? "\"" : ",\"", field->json_name(), "\":");
      field->is_repeated() ? AppendRepeated(message, field, out)
                           : FieldValue(message, field).AppendTo(out);
    }
    out += '}';
  }
}

void FieldValue::AppendTo(std::string& out) const {
  using R = pb::Reflection;
  using Field = pb::FieldDescriptor;
  using absl::StrAppend;
  switch (field_->cpp_type()) {
    case Field::CPPTYPE_INT32:
      return StrAppend(&out, Get(&R::GetInt32, &R::GetRepeatedInt32));
    case Field::CPPTYPE_UINT32:
      return StrAppend(&out, Get(&R::GetUInt32, &R::GetRepeatedUInt32));
    case Field::CPPTYPE_INT64:
      return StrAppend(&out, "\"", Get(&R::GetInt64, &R::GetRepeatedInt64), "\"");
    case Field::CPPTYPE_UINT64:
      return StrAppend(&out, "\"", Get(&R::GetUInt64, &R::GetRepeatedUInt64), "\"");
    case Field::CPPTYPE_DOUBLE:
      return StrAppend(&out, JsonNumber(Get(&R::GetDouble, &R::GetRepeatedDouble)));
    case Field::CPPTYPE_FLOAT:
      return StrAppend(&out, JsonNumber(Get(&R::GetFloat, &R::GetRepeatedFloat)));
    case Field::CPPTYPE_BOOL:
      return StrAppend(&out, Get(&R::GetBool, &R::GetRepeatedBool) ? "true" : "false");
    case Field::CPPTYPE_ENUM: {
      const int number = Get(&R::GetEnumValue, &R::GetRepeatedEnumValue);
      const pb::EnumValueDescriptor* named = field_->enum_type()->FindValueByNumber(number);
      return named != nullptr ? StrAppend(&out, "\"", named->name(), "\"")
                              : StrAppend(&out, number);
    }
    case Field::CPPTYPE_STRING: {
      const std::string bytes = Get(&R::GetString, &R::GetRepeatedString);
      return field_->type() == Field::TYPE_STRING
                 ? StrAppend(&out, JsonString(bytes))
                 : StrAppend(&out, "\"", absl::Base64Escape(bytes), "\"");
    }
    case Field::CPPTYPE_MESSAGE: {
      const R& fields = *message_.GetReflection();
      return AppendMessage(field_->is_repeated()
                               ? fields.GetRepeatedMessage(message_, field_, index_)
                               : fields.GetMessage(message_, field_),
                           out);
    }
  }
}

}  // namespace

absl::StatusOr<std::string> ToJson(const pb::Descriptor& type, std::string_view bytes) {
  pb::Arena arena;
  pb::Message& message = *pb::MessageFactory::generated_factory()->GetPrototype(&type)->New(&arena);
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return absl::InternalError("the call has run, but its reply is not a valid " + type.name());
  }
  std::string json;
  AppendMessage(message, json);
  return json;
}

}  // namespace rung::service::http

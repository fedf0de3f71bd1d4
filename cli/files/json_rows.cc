#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "cli/files/lines.h"
#include "cli/files/rows.h"
#include "cli/text/values.h"

namespace rung::cli {
namespace {

using google::protobuf::Value;

class JsonLine {
 public:
  JsonLine(std::string_view text, int64_t line) : text_(text), line_(line) {
    if (!google::protobuf::util::JsonStringToMessage({text.data(), text.size()}, &object_).ok()) {
      throw BadLine(line, "this is not a JSON object. Write one whole object on each line.");
    }
  }

  TextRow ToRow(const ColumnNames& names) const {
    TextRow row{.line = line_, .member = ExactText(Require(names.member, "--member-column"))};
    if (names.score.empty()) return row;
    row.score = Score(Require(names.score, "--score-column"));
    row.rank = {Text(Optional("rank")), Optional("rank").has_number_value()};
    row.metadata = Text(Optional("metadata"));
    for (const Value& value : Optional("tiebreakers").list_value().values()) {
      row.tiebreakers.push_back({ExactText(value), value.has_number_value()});
    }
    return row;
  }

 private:
  const Value& Optional(const std::string& name) const {
    const auto found = object_.fields().find(name);
    return found == object_.fields().end() ? Value::default_instance() : found->second;
  }

  const Value& Require(const std::string& name, std::string_view option) const {
    if (object_.fields().contains(name)) return Optional(name);
    for (const auto& [key, value] : object_.fields()) {
      if (ColumnKey(key) == ColumnKey(name)) return value;
    }
    throw BadLine(line_, absl::StrFormat("there is no field named %s. Name the field with %s.",
                                         Quoted(name), option));
  }

  std::string Text(const Value& value) const {
    if (value.has_bool_value() || value.has_list_value() || value.has_struct_value()) {
      throw BadLine(line_, "a member, score, rank or metadata must be a string or a number");
    }
    return value.has_number_value() ? FormatScore(value.number_value()) : value.string_value();
  }

  // A whole number that the parser may have rounded is taken as written, so that this gets noticed.
  NumberCell Score(const Value& value) const {
    if (std::abs(value.number_value()) < 0x1p53) return {Text(value), value.has_number_value()};
    for (absl::string_view rest : absl::StrSplit(std::string(text_), ':')) {
      rest = absl::StripAsciiWhitespace(rest.substr(0, rest.find_first_of(",}")));
      double number = 0;
      if (absl::SimpleAtod(rest, &number) && number == value.number_value()) {
        return {{rest.data(), rest.size()}, true};
      }
    }
    return {Text(value), true};
  }

  // For ids and tiebreakers. A JSON number is read as a double, which may already have rounded it.
  std::string ExactText(const Value& value) const {
    if (std::abs(value.number_value()) >= 0x1p53) {
      throw BadLine(line_, "a member or tiebreaker of 2^53 or more must be in quotes to be exact");
    }
    return Text(value);
  }

  google::protobuf::Struct object_;
  std::string_view text_;
  int64_t line_;
};

}  // namespace

RowSource JsonRows(std::string_view text, const ColumnNames& names) {
  return {.for_each = [text, names](const std::function<void(TextRow)>& visit) {
    for (LineReader lines(text); !lines.done();) {
      const int64_t number = lines.number();
      const std::string_view line = lines.Next();
      if (line.find_first_not_of(" \t\r\n") != line.npos)
        visit(JsonLine(line, number).ToRow(names));
    }
  }};
}

}  // namespace rung::cli

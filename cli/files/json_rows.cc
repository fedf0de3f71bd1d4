#include <optional>

#include "absl/strings/str_format.h"
#include "cli/files/encoding.h"
#include "cli/files/json_objects.h"
#include "cli/files/lines.h"
#include "cli/files/rows.h"

namespace rung::cli {
namespace {

// Which field of an object holds what. The fields may be named as in either kind of export.
class JsonLayout {
 public:
  JsonLayout(const std::vector<std::string>& fields, const ColumnNames& names, Place place)
      : fields_(fields) {
    const auto find = [&](const std::string& name) { return FindColumn(fields, name, place); };
    const auto require = [&](const std::string& name, std::string_view option) {
      if (const std::optional<size_t> field = find(name)) return *field;
      throw BadRow(place, absl::StrFormat("there is no field named %s. Name the field with %s.",
                                          Quoted(name), option));
    };
    member_ = require(names.member, "--member-column");
    if (!names.team.empty()) team_ = require(names.team, "--team-column");
    if (!names.pool.empty()) pool_ = require(names.pool, "--pool-column");
    if (names.score.empty()) return;
    score_ = require(names.score, "--score-column");
    rank_ = find(kRankColumn);
    metadata_ = find(kMetadataColumn);
    if (!metadata_) metadata_ = find("metadata");
    while (const auto field = find(TiebreakerColumn(tiebreakers_.size()))) {
      tiebreakers_.push_back(*field);
    }
    if (tiebreakers_.empty()) tiebreaker_list_ = find("tiebreakers");
  }

  bool Fits(const JsonObject& object) const { return object.names == fields_; }

  TextRow ToRow(const JsonObject& object, Place place) const {
    const auto cell = [&](const JsonValue& value) -> NumberCell {
      const bool is_number = value.kind == JsonValue::Kind::kNumber;
      if (is_number || value.kind == JsonValue::Kind::kText) return {value.text, is_number};
      throw BadRow(
          place,
          "a member, team, pool, score, rank, tiebreaker or metadata must be a string or a number");
    };
    const std::vector<JsonValue>& values = object.values;
    TextRow row{.place = place, .member = cell(values[member_]).text};
    if (team_) row.team = cell(values[*team_]).text;
    if (pool_) row.pool = cell(values[*pool_]).text;
    if (score_) row.score = cell(values[*score_]);
    if (rank_) row.rank = cell(values[*rank_]);
    if (metadata_) row.metadata = cell(values[*metadata_]).text;
    for (const size_t field : tiebreakers_) row.tiebreakers.push_back(cell(values[field]));
    if (!tiebreaker_list_) return row;

    const JsonValue& list = values[*tiebreaker_list_];
    if (list.kind == JsonValue::Kind::kOther || !list.text.empty()) {
      throw BadRow(place, "\"tiebreakers\" must be a list, such as [7]");
    }
    for (const JsonValue& item : list.items) row.tiebreakers.push_back(cell(item));
    return row;
  }

 private:
  std::vector<std::string> fields_;
  size_t member_ = 0;
  std::optional<size_t> team_;
  std::optional<size_t> pool_;
  std::optional<size_t> score_;
  std::optional<size_t> rank_;
  std::optional<size_t> metadata_;
  std::vector<size_t> tiebreakers_;
  std::optional<size_t> tiebreaker_list_;
};

// Turns objects into rows. It matches names again only when they differ from the last object's.
class JsonRowMaker {
 public:
  explicit JsonRowMaker(const ColumnNames& names) : names_(names) {}

  TextRow ToRow(const JsonObject& object, Place place) {
    if (!layout_ || !layout_->Fits(object)) layout_.emplace(object.names, names_, place);
    return layout_->ToRow(object, place);
  }

 private:
  const ColumnNames& names_;
  std::optional<JsonLayout> layout_;
};

// JSON has no zero bytes, and the parser would take one for the end of the text.
void RefuseZeroBytes(std::string_view text) {
  const size_t zero = text.find('\0');
  if (zero != text.npos) throw NotUtf8(LineAfter(text.substr(0, zero)));
}

}  // namespace

RowSource JsonLineRows(std::string_view text, const ColumnNames& names) {
  RefuseZeroBytes(text);
  return {.for_each = [text, names](const std::function<void(TextRow)>& visit) {
    JsonRowMaker maker(names);
    for (LineReader lines(text); !lines.done();) {
      const Place place{lines.number()};
      const std::string_view line = lines.Next();
      if (line.find_first_not_of(" \t\r\n") == line.npos) continue;
      const auto take = [&](const JsonObject& object) { visit(maker.ToRow(object, place)); };
      if (ForEachJsonObject(line, JsonShape::kObject, take)) {
        throw BadRow(place,
                     "this is not a JSON object. Write one whole object on each line, or put them "
                     "all in one array.");
      }
    }
  }};
}

RowSource JsonArrayRows(std::string_view text, const ColumnNames& names) {
  RefuseZeroBytes(text);
  return {.for_each = [text, names](const std::function<void(TextRow)>& visit) {
    JsonRowMaker maker(names);
    Place place{1, "object"};
    const auto problem =
        ForEachJsonObject(text, JsonShape::kArrayOfObjects, [&](const JsonObject& object) {
          visit(maker.ToRow(object, place));
          ++place.number;
        });
    if (problem) throw BadRow(place, *problem + ". Write one JSON array of objects.");
  }};
}

}  // namespace rung::cli

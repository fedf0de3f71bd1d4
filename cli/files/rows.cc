#include "cli/files/rows.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "cli/text/unicode.h"

namespace rung::cli {

std::string ColumnKey(const std::string& name) {
  return absl::StrReplaceAll(FoldCase(name), {{" ", ""}, {"_", ""}, {"\r", ""}, {"\n", ""}});
}

std::vector<size_t> MatchingColumns(const std::vector<std::string>& titles,
                                    const std::string& name) {
  std::vector<size_t> exact;
  std::vector<size_t> similar;
  const std::string key = ColumnKey(name);
  for (size_t i = 0; i < titles.size(); ++i) {
    if (titles[i] == name) exact.push_back(i);
    if (ColumnKey(titles[i]) == key) similar.push_back(i);
  }
  return exact.empty() ? similar : exact;
}

std::optional<size_t> FindColumn(const std::vector<std::string>& titles, const std::string& name,
                                 Place place) {
  const std::vector<size_t> matches = MatchingColumns(titles, name);
  if (matches.size() > 1) {
    throw BadRow(place, absl::StrFormat("columns %d and %d are both named %s. Rename one of them.",
                                        matches[0] + 1, matches[1] + 1, Quoted(name)));
  }
  return matches.empty() ? std::nullopt : std::optional(matches[0]);
}

}  // namespace rung::cli

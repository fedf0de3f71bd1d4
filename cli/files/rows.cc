#include "cli/files/rows.h"

#include "absl/strings/str_replace.h"
#include "cli/text/unicode.h"

namespace rung::cli {

std::string ColumnKey(const std::string& name) {
  return absl::StrReplaceAll(FoldCase(name), {{" ", ""}, {"_", ""}, {"\r", ""}, {"\n", ""}});
}

}  // namespace rung::cli

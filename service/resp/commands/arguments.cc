#include "service/resp/commands/arguments.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "service/resp/protocol/numbers.h"

namespace rung::service::resp {

bool SameWord(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](char x, char y) {
    return absl::ascii_tolower(x) == absl::ascii_tolower(y);
  });
}

std::string_view Arguments::Word() {
  const std::span<const std::string_view> words = Words(1);
  return words.empty() ? "" : words.front();
}

std::span<const std::string_view> Arguments::Words(size_t count) {
  if (count > rest_.size()) {
    Fail();
    return {};
  }
  const std::span<const std::string_view> words = rest_.first(count);
  rest_ = rest_.subspan(count);
  return words;
}

int64_t Arguments::Integer(std::string_view error) { return IntegerFrom(INT64_MIN, error); }

int64_t Arguments::IntegerFrom(int64_t least, std::string_view error) {
  const std::optional<int64_t> value = ParseInteger(Word());
  if (value && *value >= least) return *value;
  Fail(error);
  return 0;
}

double Arguments::Score(std::string_view error) {
  const std::optional<double> score = ParseScore(Word());
  if (!score) Fail(error);
  return score.value_or(0);
}

bool Arguments::Option(std::string_view keyword, size_t values) {
  if (rest_.size() <= values || !SameWord(rest_.front(), keyword)) return false;
  rest_ = rest_.subspan(1);
  return true;
}

void Arguments::Fail(std::string_view error) {
  if (!error_) error_ = error;
}

bool Arguments::Finish() {
  if (!rest_.empty()) Fail();
  return !error_;
}

}  // namespace rung::service::resp

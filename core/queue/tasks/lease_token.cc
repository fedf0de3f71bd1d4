#include "core/queue/tasks/lease_token.h"

#include <charconv>

#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "core/queue/policy/limits.h"

// The text is "<nonce>.<sequence>.<length of queue>.<queue><id>", with the numbers in hexadecimal.
// The names are there as they are, so that parsing copies nothing.

namespace rung {
namespace {

constexpr size_t kMaxNumberChars = 16 + 1;
constexpr size_t kMaxNumbersChars = 3 * kMaxNumberChars;
// The dead letter of a recurring task has a number after its id.
constexpr size_t kMaxTokenChars = kMaxNumbersChars + kMaxKeyBytes + kMaxTaskIdBytes + 64;

bool ConsumeNumber(std::string_view& text, uint64_t& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, 16);
  text.remove_prefix(end - text.data());
  if (error != std::errc() || !text.starts_with('.')) return false;
  text.remove_prefix(1);
  return true;
}

}  // namespace

absl::StatusOr<LeaseToken> LeaseToken::Parse(std::string_view field, std::string_view text) {
  LeaseToken token;
  uint64_t queue_size = 0;
  if (text.size() > kMaxTokenChars || !ConsumeNumber(text, token.nonce) ||
      !ConsumeNumber(text, token.sequence) || !ConsumeNumber(text, queue_size) ||
      token.nonce == 0 || queue_size == 0 || queue_size >= text.size()) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "%s holds something that is not a token; send the token of a delivery unchanged", field));
  }
  token.queue = text.substr(0, queue_size);
  token.id = text.substr(queue_size);
  return token;
}

std::string LeaseToken::Format() const {
  char numbers[kMaxNumbersChars];
  char* end = numbers;
  for (const uint64_t number : {nonce, sequence, uint64_t{queue.size()}}) {
    end = std::to_chars(end, end + kMaxNumberChars - 1, number, 16).ptr;
    *end++ = '.';
  }
  std::string text;
  text.reserve((end - numbers) + queue.size() + id.size());
  text.append(numbers, end - numbers).append(queue).append(id);
  return text;
}

}  // namespace rung

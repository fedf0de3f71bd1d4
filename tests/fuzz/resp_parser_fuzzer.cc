// Holds the RESP parser to three rules on any input: it stays inside its buffer, it reads the same
// commands however the input is cut up, and what it read survives being written and read again.
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "service/resp/protocol/numbers.h"
#include "service/resp/protocol/parser.h"
#include "service/resp/protocol/writer.h"

namespace rung::service::resp {
namespace {

struct Reading {
  std::vector<std::vector<std::string>> commands;
  absl::Status status;

  bool operator==(const Reading&) const = default;
};

void Require(bool condition) {
  if (!condition) std::abort();
}

Reading ReadInPieces(std::string_view input, size_t piece_size) {
  Reading reading;
  Parser parser;
  std::vector<char> buffer;
  std::vector<std::string_view> words;
  for (size_t start = 0; start < input.size(); start += piece_size) {
    const std::string_view piece = input.substr(start, piece_size);
    buffer.insert(buffer.end(), piece.begin(), piece.end());
    buffer.shrink_to_fit();  // So that the sanitizer sees a read past the end.
    std::span<char> rest = buffer;
    while (true) {
      const absl::StatusOr<size_t> size = parser.Parse(rest, words);
      if (!size.ok()) return {reading.commands, size.status()};
      if (*size == 0) break;
      Require(*size <= rest.size());
      reading.commands.emplace_back(words.begin(), words.end());
      rest = rest.subspan(*size);
    }
    buffer.erase(buffer.begin(), buffer.end() - rest.size());
  }
  return reading;
}

void CheckNumbers(std::string_view word) {
  if (const auto integer = ParseInteger(word)) Require(std::to_string(*integer) == word);
  if (const auto score = ParseScore(word)) Require(ParseScore(ScoreText(*score).view()) == score);
  if (const auto bound = ParseBoundScore(word)) {
    Require(ParseBoundScore(ScoreText(*bound).view()) == bound);
  }
}

void Check(std::string_view input, size_t piece_size) {
  const Reading whole = ReadInPieces(input, input.size());
  Require(ReadInPieces(input, piece_size) == whole);

  std::string written;
  Writer writer(written, Protocol::kResp2);
  for (const auto& command : whole.commands) {
    writer.Array(command.size());
    for (const std::string& word : command) {
      writer.Bulk(word);
      CheckNumbers(word);
    }
  }
  Require(ReadInPieces(written, written.size()) == Reading{whole.commands, absl::OkStatus()});
}

}  // namespace
}  // namespace rung::service::resp

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  rung::service::resp::Check({reinterpret_cast<const char*>(data) + 1, size - 1}, data[0] + 1);
  return 0;
}

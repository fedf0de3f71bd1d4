#include "service/access/token_file.h"

#include <utf8cpp/utf8.h>

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace rung::service {
namespace {

constexpr size_t kMaxNameBytes = 64;
constexpr size_t kLeastSecretBytes = 16;
constexpr size_t kMaxSecretBytes = 1024;

// After a token, only a # that stands alone starts a comment: taking the prefix "#eu" for one would
// grant every key.
std::vector<std::string> WordsOf(absl::string_view line) {
  std::vector<std::string> words = absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty());
  if (!words.empty() && words.front().starts_with('#')) return {};
  words.erase(std::ranges::find(words, "#"), words.end());
  return words;
}

bool IsPlainWord(std::string_view word, size_t least, size_t most) {
  return word.size() >= least && word.size() <= most &&
         std::ranges::all_of(word, absl::ascii_isgraph);
}

absl::StatusOr<Role> ParseRole(const std::string& word) {
  for (const Role role : {Role::kRead, Role::kWrite, Role::kOperator, Role::kAdmin}) {
    if (absl::AsciiStrToLower(word) == RoleName(role)) return role;
  }
  return absl::InvalidArgumentError(
      "the second word must be the role: read, write, operator or admin");
}

absl::StatusOr<TokenLine> ParseToken(const std::vector<std::string>& words) {
  if (words.size() < 3 || words.size() > 4) {
    return absl::InvalidArgumentError(
        "write NAME ROLE SECRET, and optionally PREFIX, with spaces between them");
  }
  if (std::ranges::any_of(words, [](auto& word) { return word[0] == '"' || word[0] == '\''; })) {
    return absl::InvalidArgumentError("leave out the quotes");
  }
  RUNG_ASSIGN_OR_RETURN(const Role role, ParseRole(words[1]));
  TokenLine token{words[0], words[2], {role, words.size() == 4 ? words[3] : ""}};
  if (!IsPlainWord(token.name, 1, kMaxNameBytes)) {
    return absl::InvalidArgumentError(
        absl::StrFormat("the name must be 1 to %d printable ASCII characters", kMaxNameBytes));
  }
  if (!IsPlainWord(token.secret, kLeastSecretBytes, kMaxSecretBytes)) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "the secret must be %d to %d printable ASCII characters; `openssl rand -hex 24` makes one",
        kLeastSecretBytes, kMaxSecretBytes));
  }
  if (token.grant.prefix.ends_with('*')) {
    return absl::InvalidArgumentError("a prefix is not a pattern; leave out the *");
  }
  RUNG_RETURN_IF_ERROR(CheckBytes("the prefix", token.grant.prefix.size(), Grant::kMaxPrefixBytes));
  return token;
}

class TokenList {
 public:
  absl::Status Add(const std::vector<std::string>& words) {
    RUNG_ASSIGN_OR_RETURN(TokenLine token, ParseToken(words));
    if (!secrets_.insert(token.secret).second) {
      return absl::InvalidArgumentError("an earlier line has this secret; give each its own");
    }
    // Tokens of one name share their request ids, and so must see the same keys.
    if (grants_.try_emplace(token.name, token.grant).first->second != token.grant) {
      return absl::InvalidArgumentError(
          "an earlier line has this name with another role or prefix; rename one of them");
    }
    tokens.push_back(std::move(token));
    return absl::OkStatus();
  }

  std::vector<TokenLine> tokens;

 private:
  absl::flat_hash_set<std::string> secrets_;
  absl::flat_hash_map<std::string, Grant> grants_;
};

}  // namespace

absl::StatusOr<std::vector<TokenLine>> ParseTokenFile(std::string_view text) {
  if (!utf8::is_valid(text) || text.find('\0') != text.npos) {
    return absl::InvalidArgumentError("it is not UTF-8 text; save it as that");
  }
  if (utf8::starts_with_bom(text)) text.remove_prefix(sizeof(utf8::bom));
  const std::string lines = absl::StrReplaceAll(std::string(text), {{"\r\n", "\n"}, {"\r", "\n"}});

  TokenList list;
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
    ++number;
    const std::vector<std::string> words = WordsOf(line);
    if (words.empty()) continue;
    if (const absl::Status status = list.Add(words); !status.ok()) {
      return absl::InvalidArgumentError(absl::StrFormat("line %d: %s", number, status.message()));
    }
  }
  return std::move(list.tokens);
}

}  // namespace rung::service

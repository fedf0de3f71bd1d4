#include "service/access/caller_table.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "service/access/watched_files.h"

namespace rung::service {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr char kSecret[] = "0123456789abcdef";

// "name role secret prefix;" for each token, or the error. $ stands for the secret.
std::string Parsed(const std::string& text) {
  const auto tokens = ParseTokenFile(absl::StrReplaceAll(text, {{"$", kSecret}}));
  if (!tokens.ok()) return std::string(tokens.status().message());
  std::string seen;
  for (const auto& [name, secret, grant] : *tokens) {
    absl::StrAppendFormat(&seen, "%s %s %s %s;", name, RoleName(grant.role), secret, grant.prefix);
  }
  return absl::StrReplaceAll(seen, {{kSecret, "$"}});
}

TEST(TokenFileTest, ReadsTheSameHoweverItWasSaved) {
  for (const char* text : {
           "ops admin $1\ngame write $2 eu:\n",
           "\xEF\xBB\xBFops admin $1\r\ngame write $2 eu:",
           "ops admin $1\rgame write $2 eu:\r",
           "#name role\n\n  ops\tADMIN\t$1  # on call\n \t\ngame   Write $2 eu: # one region\n\n",
       }) {
    EXPECT_EQ(Parsed(text), "ops admin $1 ;game write $2 eu:;") << text;
  }
}

TEST(TokenFileTest, APrefixIsNeverMistakenForAComment) {
  EXPECT_EQ(Parsed("game write $ #eu"), "game write $ #eu;");
}

TEST(TokenFileTest, AnErrorNamesTheLineAndQuotesNothing) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"$", "NAME ROLE SECRET"},        {"game write $ eu: us:", "NAME ROLE SECRET"},
      {"game $ write", "the role"},     {"game write short", "16 to 1024"},
      {"game write \"$\"", "quotes"},   {"game write $ eu:*", "leave out the *"},
      {"game write $1", "this secret"}, {"ops read $2", "this name"},
  };
  for (const auto& [line, advice] : mistakes) {
    EXPECT_THAT(Parsed(std::string("ops admin $1\r\n\r\n") + line),
                AllOf(testing::StartsWith("line 3: "), HasSubstr(advice), Not(HasSubstr(kSecret))));
  }
  EXPECT_THAT(Parsed(std::string("o\0p\0s\0", 6)), HasSubstr("not UTF-8"));
}

TEST(TokensTest, OnlyLinesThatChangeAreRevoked) {
  CallerTable tokens;
  tokens.Replace(std::vector<TokenLine>{{"kept", "a"}, {"narrowed", "b"}, {"removed", "c"}});
  const Caller* kept = tokens.Find("a");
  const Caller* wide = tokens.Find("b");
  const Caller* removed = tokens.Find("c");

  const Grant narrow{Role::kAdmin, "eu:"};
  EXPECT_EQ(tokens.Replace(std::vector<TokenLine>{{"kept", "a"}, {"narrowed", "b", narrow}}), 2);
  EXPECT_EQ(tokens.Find("a"), kept);
  EXPECT_FALSE(kept->revoked);
  EXPECT_TRUE(wide->revoked);
  EXPECT_EQ(tokens.Find("b")->grant, narrow);
  EXPECT_TRUE(removed->revoked);
  EXPECT_EQ(tokens.Find("c"), nullptr);
}

TEST(WatchedFilesTest, AFileCaughtHalfWrittenIsPassedOver) {
  const std::string path = absl::StrFormat("%swatched%d", testing::TempDir(), getpid());
  std::ofstream(path) << "old";
  WatchedFiles files({path});
  EXPECT_FALSE(files.Poll());

  std::ofstream(path) << "game write secret";
  EXPECT_FALSE(files.Poll());
  std::ofstream(path) << "game write secret eu:";
  EXPECT_FALSE(files.Poll());
  EXPECT_EQ(files.contents()->front(), "old");
  EXPECT_TRUE(files.Poll());
  EXPECT_EQ(files.contents()->front(), "game write secret eu:");
  EXPECT_FALSE(files.Poll());
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace rung::service

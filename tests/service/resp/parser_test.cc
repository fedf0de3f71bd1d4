#include "service/resp/protocol/parser.h"

#include <gmock/gmock.h>

#include <string>
#include <vector>

namespace rung::service::resp {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using namespace std::string_literals;

class ParserTest : public ::testing::Test {
 protected:
  // The words of `input`, which must be exactly one command.
  std::vector<std::string> WordsOf(std::string input) {
    EXPECT_EQ(Parser().Parse(input, words_).value_or(0), input.size()) << input;
    return {words_.begin(), words_.end()};
  }

  std::string ErrorOf(std::string input) {
    return std::string(Parser().Parse(input, words_).status().message());
  }

  std::vector<std::string_view> words_;
};

TEST_F(ParserTest, BulkStringsHoldAnyBytes) {
  EXPECT_THAT(WordsOf("*3\r\n$4\r\nSADD\r\n$0\r\n\r\n$4\r\n\r\n\0*\r\n"s),
              ElementsAre("SADD", "", "\r\n\0*"s));
}

TEST_F(ParserTest, StopsAtTheEndOfTheFirstCommand) {
  std::string input = "*1\r\n$4\r\nPING\r\nECHO hi\r\n";
  EXPECT_EQ(*Parser().Parse(input, words_), 14);
  EXPECT_THAT(words_, ElementsAre("PING"));
}

TEST_F(ParserTest, BlankLinesAndEmptyArraysHaveNoWords) {
  for (const char* input : {"\r\n", " \t\n", "*0\r\n", "*-1\r\n"}) {
    EXPECT_THAT(WordsOf(input), IsEmpty());
  }
}

TEST_F(ParserTest, ACommandMayArriveAByteAtATimeAndMove) {
  for (const std::string& command : {"*2\r\n$4\r\nECHO\r\n$2\r\nhi\r\n"s, "ECHO \"hi\"\r\n"s}) {
    Parser parser;
    for (size_t size = 0; size < command.size(); ++size) {
      std::vector<char> part(command.begin(), command.begin() + size);
      ASSERT_EQ(*parser.Parse(part, words_), 0);
    }
    std::string whole = command;
    EXPECT_EQ(*parser.Parse(whole, words_), command.size());
    EXPECT_THAT(words_, ElementsAre("ECHO", "hi"));
  }
}

TEST_F(ParserTest, InlineWordsMayBeQuoted) {
  EXPECT_THAT(WordsOf(R"(  SADD "a b" "" "\x41\n\"\xZ" 'it\'s \n' x"y z")"
                      "\n"),
              ElementsAre("SADD", "a b", "", "A\n\"xZ", "it's \\n", "xy z"));
}

TEST_F(ParserTest, QuotesMustCloseAtTheEndOfAWord) {
  for (const char* input : {"ECHO \"a\n", "ECHO 'a\n", "ECHO \"a\"b\n", "ECHO \"a\\\n"}) {
    EXPECT_THAT(ErrorOf(input), HasSubstr("unbalanced quotes")) << input;
  }
}

TEST_F(ParserTest, RefusesMalformedFrames) {
  EXPECT_THAT(ErrorOf("*x\r\n"), HasSubstr("invalid multibulk length"));
  EXPECT_THAT(ErrorOf("*1\n"), HasSubstr("invalid multibulk length"));
  EXPECT_THAT(ErrorOf("*" + std::string(30, '1')), HasSubstr("invalid multibulk length"));
  EXPECT_THAT(ErrorOf("*1\r\n:1\r\n"), HasSubstr("expected '$', got ':'"));
  EXPECT_THAT(ErrorOf("*1\r\n$-1\r\n"), HasSubstr("invalid bulk length"));
  EXPECT_THAT(ErrorOf("*1\r\n$1\r\nab\r\n"), HasSubstr("longer than its length"));
}

TEST_F(ParserTest, RefusesOversizedFramesBeforeTheirBytesArrive) {
  EXPECT_THAT(ErrorOf("*1048577\r\n"), HasSubstr("the limit is 1048576"));
  EXPECT_THAT(ErrorOf("*1\r\n$16777216\r\n"), HasSubstr("the limit is 16 MiB"));
  EXPECT_THAT(ErrorOf("*1\r\n$9223372036854775807\r\n"), HasSubstr("the limit is 16 MiB"));
  EXPECT_THAT(ErrorOf(std::string(kMaxInlineBytes, 'a')), HasSubstr("the limit is 64 KiB"));
}

TEST_F(ParserTest, RefusesHttp) {
  for (const char* input : {"GET /metrics HTTP/1.1\r\n", "POST /\r\n", "Host: rung\r\n"}) {
    EXPECT_THAT(ErrorOf(input), HasSubstr("not HTTP")) << input;
  }
  EXPECT_THAT(WordsOf("SADD protocols HTTP/1.1\r\n"), ElementsAre("SADD", "protocols", "HTTP/1.1"));
}

}  // namespace
}  // namespace rung::service::resp

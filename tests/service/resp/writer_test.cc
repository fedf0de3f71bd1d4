#include "service/resp/protocol/writer.h"

#include <gmock/gmock.h>

#include <limits>

namespace rung::service::resp {
namespace {

std::string OneOfEach(Protocol protocol) {
  std::string out;
  Writer writer(out, protocol);
  writer.Map(1);
  writer.Bulk("a");
  writer.Double(1.5);
  writer.Set(2);
  writer.Null();
  writer.NullArray();
  writer.Text("hi");
  writer.Integer(std::numeric_limits<int64_t>::min());
  return out;
}

TEST(WriterTest, Resp2FallsBackToArraysAndStrings) {
  EXPECT_EQ(OneOfEach(Protocol::kResp2),
            "*2\r\n$1\r\na\r\n$3\r\n1.5\r\n*2\r\n$-1\r\n*-1\r\n$2\r\nhi\r\n"
            ":-9223372036854775808\r\n");
}

TEST(WriterTest, Resp3HasTypesOfItsOwn) {
  EXPECT_EQ(OneOfEach(Protocol::kResp3),
            "%1\r\n$1\r\na\r\n,1.5\r\n~2\r\n_\r\n_\r\n=6\r\ntxt:hi\r\n:-9223372036854775808\r\n");
}

TEST(WriterTest, AnErrorStaysOnOneLine) {
  std::string out;
  Writer(out, Protocol::kResp2).Error("ERR bad\r\n+OK");
  EXPECT_EQ(out, "-ERR bad  +OK\r\n");
}

}  // namespace
}  // namespace rung::service::resp

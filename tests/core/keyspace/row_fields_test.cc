#include "core/keyspace/row_fields.h"

#include <gtest/gtest.h>

namespace rung {
namespace {

std::string RowWith(const FieldWriter& fields) {
  ByteWriter row;
  RowHead::Write(3, fields, row);
  return row.Raw("rest").str();
}

TEST(RowFieldsTest, ARowWithNoFieldsIsAsInFormat1) { EXPECT_EQ(RowWith({}), "\x03rest"); }

TEST(RowFieldsTest, AReaderTakesTheFieldsThatAreThereAndNoticesOthers) {
  FieldWriter fields;
  fields.Add(2, "two");
  fields.Add(5, "");
  const std::string row = RowWith(fields);
  ByteReader in(row);
  RowHead head = RowHead::Read(in);
  EXPECT_EQ(head.first, 3);
  EXPECT_EQ(in.Rest(), "rest");
  EXPECT_EQ(head.fields.Take(1), std::nullopt);
  EXPECT_EQ(head.fields.Take(2), "two");
  EXPECT_FALSE(head.fields.done());
  EXPECT_EQ(head.fields.Take(5), "");
  EXPECT_TRUE(head.fields.done());
}

}  // namespace
}  // namespace rung

#include "clients/cpp/src/wire.h"

#include <gtest/gtest.h>

#include <string>

#include "clients/cpp/src/method.h"
#include "rung/client.h"

namespace rung::client_internal {
namespace {

TEST(WireTest, ABatchHasTheBytesThatProtobufWouldGiveIt) {
  v1::PipelineRequest expected;
  std::string batch;
  for (const size_t size : {0, 1, 120, 125, 128, 20'000, 3'000'000}) {
    v1::ScheduleRequest& request = *expected.add_operations()->mutable_schedule();
    request.set_payload(std::string(size, '\xff'));
    AppendOperation(batch, MethodOf<v1::ScheduleRequest>().operation_field, *Encode(request));
  }
  expected.set_client_id("me");
  expected.set_sequence(300);
  expected.set_answered_below(300);
  AppendNumber(batch, "me", 300);
  EXPECT_TRUE(batch == expected.SerializeAsString());
}

v1::PipelineResponse MixedReply() {
  v1::PipelineResponse reply;
  reply.add_results()->mutable_top_n()->set_total(7);
  v1::Error& error = *reply.add_results()->mutable_error();
  error.set_code(static_cast<int>(absl::StatusCode::kFailedPrecondition));
  error.mutable_info()->set_reason("WRONG_TYPE");
  reply.add_results()->mutable_ack();
  reply.set_sequence(9);
  return reply;
}

TEST(WireTest, AReplyIsCutIntoResponsesAndErrorsPastFieldsThatAreNew) {
  std::string bytes = MixedReply().SerializeAsString();
  AppendField(bytes, 999, "from a later server");
  const BatchReply reply = ReadBatchReply(bytes);
  ASSERT_EQ(reply.refusal, absl::OkStatus());
  ASSERT_EQ(reply.results.size(), 3);
  EXPECT_EQ(*reply.results[0], MixedReply().results(0).top_n().SerializeAsString());
  EXPECT_EQ(ErrorReason(reply.results[1].status()), "WRONG_TYPE");
  EXPECT_EQ(*reply.results[2], "");
  EXPECT_EQ(reply.sequence, 9);
}

TEST(WireTest, AReplyThatIsCutShortIsRefusedExactlyWhenProtobufRefusesIt) {
  const std::string bytes = MixedReply().SerializeAsString();
  for (size_t size = 0; size <= bytes.size(); ++size) {
    const std::string part = bytes.substr(0, size);
    EXPECT_EQ(ReadBatchReply(part).refusal.ok(), v1::PipelineResponse().ParseFromString(part));
  }
}

TEST(MethodTest, TheProtosSayHowEachCallGoes) {
  const Method& top = MethodOf<v1::TopNRequest>();
  EXPECT_EQ(top.path, "/rung.v1.LeaderboardService/TopN");
  EXPECT_EQ(top.operation_field, v1::Operation::kTopNFieldNumber);
  EXPECT_FALSE(top.writes || top.sliced);
  const Method& purge = MethodOf<v1::PurgeRequest>();
  EXPECT_TRUE(purge.writes && purge.sliced && purge.request_id != nullptr);

  v1::PopDueRequest pop;
  EXPECT_EQ(WaitOf(MethodOf<v1::PopDueRequest>(), pop).count(), 0);
  pop.mutable_wait()->set_nanos(1);
  EXPECT_EQ(WaitOf(MethodOf<v1::PopDueRequest>(), pop).count(), 1);
}

TEST(MethodTest, TextThatIsNotUtf8IsFoundAtAnyDepth) {
  v1::AddScoresRequest request;
  request.add_scores()->set_metadata("\xff");
  EXPECT_TRUE(Encode(request).ok());
  request.add_scores()->set_member("\xff");
  EXPECT_EQ(Encode(request).status(), absl::InvalidArgumentError("member is not UTF-8"));
}

}  // namespace
}  // namespace rung::client_internal

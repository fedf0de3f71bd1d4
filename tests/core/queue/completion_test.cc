#include <string>
#include <utility>
#include <vector>

#include "core/board/management/board_commands.h"
#include "core/completion/complete_task.h"
#include "tests/core/queue/queue_fixture.h"

namespace rung {
namespace {

class CompletionTest : public QueueTest {
 protected:
  static AddScore Gold(double amount) { return {"gold", "mia", amount, ScoreMode::kIncrement}; }
  CompleteTask Complete(std::vector<AddScore> scores, std::vector<ScheduleTask> tasks) {
    return {token_, {std::move(scores)}, std::move(tasks)};
  }
  void ExpectNothingDone(const CompleteTask& command, Code code, const char* message) {
    const Rows before = RowsOf(keyspace());
    EXPECT_THAT(Try(command), Fails(code, message));
    EXPECT_TRUE(RowsOf(keyspace()) == before);
  }

  const Task task_ = Put({.id = "step"});
  const LeaseToken token_ = Tokens(Pop()).tokens.at(0);
};

TEST_F(CompletionTest, ARepeatAddsNothingEvenAfterARestart) {
  const CompleteTask complete = Complete({Gold(5)}, {{"mail"}, {"q", "next"}});
  const CompleteTask::Result result = Do(complete);
  EXPECT_EQ(result.scores.at(0).entry.score, 5);
  EXPECT_EQ(Do(GetTask{"mail", result.tasks.at(0).id}).state, TaskState::kPending);
  Restart();
  ExpectNothingDone(complete, Code::kFailedPrecondition, "already been finished");
  EXPECT_THAT(PopIds(), ElementsAre("next"));
}

TEST_F(CompletionTest, AnyRefusalChangesNothingAndLeavesTheTokenGood) {
  Do(CreateBoard{"gold", {.max_score = 10}});
  Put({.id = "taken"});
  ExpectNothingDone(Complete({Gold(6), Gold(6)}, {{"mail"}}), Code::kOutOfRange, "scores[1]");
  ExpectNothingDone(Complete({Gold(1)}, {{"mail"}, {"q", "taken"}}), Code::kAlreadyExists,
                    "tasks[1]");
  ExpectNothingDone(Complete({Gold(1)}, {{"mail", "a"}, {"mail", "a"}}), Code::kAlreadyExists,
                    "tasks[1]");
  ExpectNothingDone(Complete({Gold(1)}, {{.queue = "mail", .priority = 9}}), Code::kInvalidArgument,
                    "tasks[0]: priority");
  ExpectNothingDone(Complete({}, {{"gold"}}), Code::kFailedPrecondition, "tasks[0]");
  ExpectNothingDone(Complete({{"new", "mia", 1}}, {{"new"}}), Code::kFailedPrecondition,
                    "also the board");
  ExpectNothingDone(Complete({}, std::vector<ScheduleTask>(1'001, {"mail"})),
                    Code::kInvalidArgument, "tasks");
  EXPECT_TRUE(Try(Complete({Gold(1)}, {})).ok());
}

TEST_F(CompletionTest, AFollowUpMayTakeTheIdIfFinishingFreesIt) {
  Configure({.dedupe_window = 1h});
  ExpectNothingDone(Complete({}, {{"q", "step"}}), Code::kAlreadyExists, "already done");
  Configure({.dedupe_window = 0s});
  Do(Complete({}, {{"q", "step", "second"}}));
  EXPECT_EQ(Pop().task.payload, "second");
}

TEST_F(CompletionTest, ItRunsOnTheOverdraftOfAFullServer) {
  SetMemoryRoom(0);
  const CompleteTask complete = Complete({Gold(1)}, {{"mail"}});
  EXPECT_EQ(complete.info().growth, Growth::kDrains);
  EXPECT_TRUE(Try(complete).ok());
}

TEST_F(CompletionTest, PastTheOverdraftTheTaskGoesBackWithNoAttemptSpent) {
  UseUpTheOverdraft();
  EXPECT_THAT(Try(Complete({}, {{"mail"}})), Fails(Code::kResourceExhausted, ""));
  EXPECT_EQ(Get("step").attempts, 0);
  EXPECT_TRUE(Try(Complete({}, {})).ok()) << "with nothing to add, it is an ack";
}

}  // namespace
}  // namespace rung

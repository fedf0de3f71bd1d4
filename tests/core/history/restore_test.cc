#include "core/history/restore.h"

#include <functional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/board/groups/league_commands.h"
#include "core/board/management/board_commands.h"
#include "core/board/moderation/member_commands.h"
#include "core/board/moderation/moderation_commands.h"
#include "core/board/value/board.h"
#include "core/board/value/tables.h"
#include "core/history/key_rows.h"
#include "core/keys/commands.h"
#include "core/queue/tasks/queue.h"
#include "core/queue/tasks/task_commands.h"
#include "core/set/set.h"
#include "core/sorted_set/sorted_set.h"
#include "tests/core/keyspace_fixture.h"

namespace rung {
namespace {

using absl::StatusCode;
using std::chrono::hours;
using std::chrono::minutes;

class RestoreTest : public KeyspaceTest {
 protected:
  RestoreTest() : KeyspaceTest({.slice_steps = 1}) {}

  void Score(std::string_view member) { Do(AddScore{.board = "b", .member = member, .score = 1}); }

  // Takes the key's effects as they are, and deletes it a minute later.
  RestoreKey SaveAndDelete(std::string_view key = "b") {
    Advance(minutes(1));
    KeyFinder finder{std::string(key)};
    EXPECT_EQ(finder.Add(keyspace().journal().buffer()), absl::OkStatus());
    effects_.clear();
    EXPECT_EQ(KeyPicker(finder.found().value()).Pick(keyspace().journal().buffer(), effects_),
              absl::OkStatus());
    const RestoreKey restore{
        .key = key, .moment = keyspace().now().wall, .effects = effects_, .last = true};
    Advance(minutes(1));
    Do(DeleteKeys{{key}});
    return restore;
  }

  RestoreKey HalfRestoredBoard() {
    for (int i = 0; i < 100; ++i) Score(absl::StrCat("m", i));
    RestoreKey restore = SaveAndDelete();
    for (int slice = 0; slice < 3; ++slice) EXPECT_TRUE(restore.Continue(Do(restore)));
    return restore;
  }

  template <typename Sliced>
  absl::StatusOr<typename Sliced::Result> Finish(Sliced command) {
    while (true) {
      auto result = Try(command);
      if (!result.ok() || !command.Continue(*result)) return result;
    }
  }

  // The key's effects in a backup that is taken now, one by one.
  std::vector<std::string> BackedUp(std::string_view key) {
    std::string all;
    EXPECT_EQ(KeyPicker(keyspace().FindAny(key)->id()).Pick(WholeSnapshot(keyspace()), all),
              absl::OkStatus());
    std::vector<std::string> effects;
    for (ByteReader in(all); !in.empty();) {
      AppendEffect(ReadEffect(in).value(), effects.emplace_back());
    }
    return effects;
  }

  absl::StatusOr<RestoreKey::Result> Upload(const std::vector<std::string>& effects) {
    effects_ = absl::StrJoin(effects, "");
    return Finish(RestoreKey{.key = "copy", .effects = effects_, .last = true});
  }

  void CreateLeague() {
    BoardSettings settings;
    settings.seasons = SeasonSettings{.keep = 3, .close_queue = "payouts"};
    settings.seasons->rolling = 2;
    settings.league = LeagueSettings{.cohort_size = 2};
    settings.league->tiers.assign(2, {"", 1, 1});
    Do(CreateBoard{"b", settings});
  }

  Ladder& Entries() { return keyspace().Find<Board>("b").value()->current().ladder; }

  std::string effects_;
};

TEST_F(RestoreTest, NobodySeesTheKeyUntilItIsWhole) {
  const RestoreKey restore = HalfRestoredBoard();
  EXPECT_EQ(Do(CountAllKeys{}), 0);
  EXPECT_EQ(Do(ListBoards{}).boards.size(), 0);
  EXPECT_EQ(keyspace().census().of(ValueType::kBoard).members, 0);
  EXPECT_EQ(Finish(restore)->restored->size, 100);
  EXPECT_EQ(keyspace().census().of(ValueType::kBoard).members, 100);
}

TEST_F(RestoreTest, AKeyThatAppearsMeanwhileIsNotOverwritten) {
  const RestoreKey restore = HalfRestoredBoard();
  Score("newcomer");
  EXPECT_THAT(Finish(restore), Fails(StatusCode::kAlreadyExists, "never overwrites"));
  EXPECT_EQ(Entries().size(), 1);
  EXPECT_TRUE(keyspace().staged().empty());
}

TEST_F(RestoreTest, ItGivesUpAndFreesAllWhenMemoryRunsOut) {
  const RestoreKey restore = HalfRestoredBoard();
  SetMemoryRoom(1000);
  EXPECT_THAT(Finish(restore), Fails(StatusCode::kResourceExhausted, "memory"));
  EXPECT_TRUE(keyspace().staged().empty());
}

TEST_F(RestoreTest, ARestartSilenceOrAFlushDropsIt) {
  const std::function<void()> interruptions[] = {[&] { Advance(minutes(2)); },
                                                 [&] { Do(DeleteAllKeys{}); }, [&] { Restart(); }};
  for (const auto& interrupt : interruptions) {
    const RestoreKey restore = HalfRestoredBoard();
    interrupt();
    EXPECT_TRUE(keyspace().staged().empty());
    EXPECT_THAT(Finish(restore), Fails(StatusCode::kAborted, "start it again"));
  }
}

TEST_F(RestoreTest, MembersErasedSinceOrMeanwhileStayErased) {
  const RestoreKey restore = HalfRestoredBoard();
  for (const char* member : {"m0", "m99"}) ASSERT_TRUE(Finish(EraseMember{.member = member}).ok());
  ASSERT_TRUE(Finish(EraseMember{.member = "m50", .prefix = "other:"}).ok());
  EXPECT_EQ(Finish(restore)->restored->erased_members, 2);
  EXPECT_EQ(Entries().size(), 98);
  EXPECT_TRUE(Entries().Get("m50"));
}

TEST_F(RestoreTest, CloseTasksComeBackWithoutMembersErasedSinceOrMeanwhile) {
  CreateLeague();
  for (const char* member : {"since\"", "meanwhile", "elsewhere", "kept"}) Score(member);
  ASSERT_TRUE(Finish(CloseSeason{"b"}).ok());
  Do(ScheduleTask{.queue = "payouts",
                  .payload = R"({"board": "b", "standings": [1, {"member": 2}]})"});
  RestoreKey restore = SaveAndDelete("payouts");
  ASSERT_TRUE(Finish(EraseMember{.member = "since\""}).ok());
  ASSERT_TRUE(Finish(EraseMember{.member = "elsewhere", .prefix = "other:"}).ok());
  while (!restore.publishes()) ASSERT_TRUE(restore.Continue(Do(restore)));
  ASSERT_TRUE(Finish(EraseMember{.member = "meanwhile"}).ok());
  ASSERT_TRUE(Finish(restore).ok());

  const std::string rows = absl::StrJoin(BackedUp("payouts"), "");
  for (const char* gone : {"since", "meanwhile"}) EXPECT_EQ(rows.find(gone), rows.npos) << gone;
  for (const char* kept : {"elsewhere", "kept", R"([1, {"member": 2}])"}) {
    EXPECT_THAT(rows, testing::HasSubstr(kept));
  }
}

TEST_F(RestoreTest, AMemberThatCameBackAfterItsErasureIsRestored) {
  ASSERT_TRUE(Finish(EraseMember{.member = "mia"}).ok());
  Score("mia");
  EXPECT_EQ(Finish(SaveAndDelete())->restored->size, 1);
}

TEST_F(RestoreTest, ASetLosesOnlyThoseThatWereErasedFromSets) {
  for (const char* member : {"mia", "zoe"})
    keyspace().FindOrCreate<Set>("s").value()->Insert(member);
  keyspace().Settle();
  const RestoreKey restore = SaveAndDelete("s");
  ASSERT_TRUE(Finish(EraseMember{.member = "mia"}).ok());
  ASSERT_TRUE(Finish(EraseMember{.member = "zoe", .include_sets = true}).ok());
  EXPECT_EQ(Finish(restore)->restored->size, 1);
  EXPECT_TRUE(keyspace().Find<Set>("s").value()->ScoreOf("mia"));
}

TEST_F(RestoreTest, TodaysBansApplyAndHiddenMarksStay) {
  for (const char* member : {"cheat", "pardoned", "marked"}) Score(member);
  Do(SetHidden{"b", "marked"});
  ASSERT_TRUE(Finish(SetBan{.member = "pardoned"}).ok());
  const RestoreKey restore = SaveAndDelete();
  ASSERT_TRUE(Finish(SetBan{.member = "pardoned", .banned = false}).ok());
  ASSERT_TRUE(Finish(SetBan{.member = "cheat"}).ok());
  ASSERT_TRUE(Finish(restore).ok());
  EXPECT_TRUE(Entries().Get("cheat")->hidden);
  EXPECT_TRUE(Entries().Get("marked")->hidden);
  EXPECT_FALSE(Entries().Get("pardoned")->hidden);
}

TEST_F(RestoreTest, AnExpiryIsKeptUnlessItHasPassed) {
  Score("mia");
  Do(ExpireKey{"b", Duration(hours(1))});
  const RestoreKey restore = SaveAndDelete();
  ASSERT_TRUE(Finish(restore).ok());
  EXPECT_TRUE(Do(DescribeKey{"b"})->expiry);
  Advance(hours(1));
  ASSERT_TRUE(Finish(restore).ok());
  EXPECT_FALSE(Do(DescribeKey{"b"})->expiry);
}

TEST_F(RestoreTest, ABoardMayNotWriteToAQueueOutsideTheCallersPrefix) {
  BoardSettings settings;
  settings.seasons.emplace().close_queue = "payouts";
  Do(CreateBoard{"b", settings});
  RestoreKey restore = SaveAndDelete();
  restore.prefix = "b";
  EXPECT_THAT(Finish(restore), Fails(StatusCode::kPermissionDenied, "close_queue"));
  restore.prefix = "";
  EXPECT_EQ(Finish(restore)->restored->close_queue, "payouts");
}

TEST_F(RestoreTest, ASeasonThatMayHaveBeenPaidAlreadyPausesTheCloseQueue) {
  BoardSettings settings;
  settings.seasons.emplace().close_queue = "payouts";
  settings.seasons->calendar = Calendar::Create({Period::kDaily, "00:00", "UTC"}).value();
  Do(CreateBoard{"b", settings});
  Score("mia");
  RestoreKey restore = SaveAndDelete();
  EXPECT_FALSE(Finish(restore)->restored->close_queue_paused);
  Advance(hours(24));
  const Queue& payouts = *keyspace().Find<Queue>("payouts").value();
  EXPECT_FALSE(payouts.paused());

  restore.destination = "copy";
  EXPECT_TRUE(Finish(restore)->restored->close_queue_paused);
  Advance(minutes(1));
  EXPECT_EQ(payouts.size(), 2);
  EXPECT_TRUE(payouts.paused());
}

TEST_F(RestoreTest, AnIndexThatWouldNotFitIsNeverAllocated) {
  Score("mia");
  keyspace().FindOrCreate<SortedSet>("z").value()->Put("mia", 1);
  keyspace().Settle();
  SetMemoryRoom(10 << 20);
  const std::string season = board_rows::SeasonKey(0).str();
  const std::string many = ByteWriter().Varint(10'000'000).str();
  const std::string far_seat = Seat{.cohort = 10'000'000}.Encode();
  const std::pair<std::string_view, Row> cases[] = {{"b", {board_rows::kSizes, season, many}},
                                                    {"b", {board_rows::kSeats, season, far_seat}},
                                                    {"z", {1, "", many}}};
  for (const auto& [key, row] : cases) {
    std::vector<std::string> effects = BackedUp(key);
    AppendEffect({1, row}, effects.front());
    EXPECT_THAT(Upload(effects), Fails(StatusCode::kResourceExhausted, "memory"));
  }
}

TEST_F(RestoreTest, ALeagueThatLacksARowIsRefusedOrElseWorks) {
  CreateLeague();
  for (const char* member : {"mia", "zoe", "ana"}) Score(member);
  ASSERT_TRUE(Finish(CloseSeason{"b"}).ok());
  Advance(minutes(1));
  for (const char* member : {"mia", "zoe"}) Score(member);
  const std::vector<std::string> whole = BackedUp("b");
  for (size_t lost = 0; lost < whole.size(); ++lost) {
    std::vector<std::string> effects = whole;
    effects.erase(effects.begin() + static_cast<ptrdiff_t>(lost));
    const absl::Status status = Upload(effects).status();
    ByteReader in(whole[lost]);
    const Table table = ReadEffect(in)->row->table;
    const bool needed =
        table != board_rows::kSeats && table != board_rows::kTiers && table != board_rows::kWindow;
    ASSERT_EQ(status.code(), needed ? StatusCode::kInvalidArgument : StatusCode::kOk) << lost;
    if (needed) continue;
    for (const char* member : {"newcomer", "mia", "zoe"}) {
      Do(AddScore{.board = "copy", .member = member, .score = 2});
      EXPECT_TRUE(Try(GetCohort{"copy", member}).ok());
    }
    EXPECT_TRUE(Finish(CloseSeason{"copy"}).ok());
    Advance(minutes(1));
    Do(DeleteKeys{{"copy"}});
  }
}

TEST_F(RestoreTest, ATaskThatIsOnlyAPayloadIsRefused) {
  Do(ScheduleTask{.queue = "q", .payload = "gold"});
  std::vector<std::string> effects = BackedUp("q");
  effects.erase(effects.begin() + 1);
  EXPECT_THAT(Upload(effects), Fails(StatusCode::kInvalidArgument, "rows are missing"));
}

TEST_F(RestoreTest, AKeyThatWasMadeAsItsBackupBeganIsRestored) {
  Score("mia");
  const std::string backup = keyspace().journal().buffer() + WholeSnapshot(keyspace());
  std::string effects;
  ASSERT_EQ(KeyPicker(keyspace().FindAny("b")->id()).Pick(backup, effects), absl::OkStatus());
  EXPECT_EQ(Upload({effects})->restored->size, 1);
}

TEST_F(RestoreTest, ABoardIsFoundUnderTheNameThatItWasGivenLast) {
  Score("mia");
  Do(RenameKey{"b", "final"});
  Score("zoe");
  Score("ana");
  EXPECT_EQ(Finish(SaveAndDelete("final"))->restored->size, 1);
}

TEST_F(RestoreTest, EffectsThatAreCutOrAreNotOneKeysAreRefused) {
  Score("mia");
  RestoreKey restore = SaveAndDelete();
  const std::string twice = effects_ + effects_;
  for (const std::string_view bad : {std::string_view(twice), std::string_view(),
                                     restore.effects.substr(0, effects_.size() - 1)}) {
    restore.effects = bad;
    EXPECT_THAT(Finish(restore), Fails(StatusCode::kInvalidArgument, "rows of one key"));
    EXPECT_TRUE(keyspace().staged().empty());
  }
}

}  // namespace
}  // namespace rung

// The embedded log against what disks do: power cuts, torn writes, flipped bits, lost files.

#include "storage/embedded/embedded_log.h"

#include <xxhash.h>

#include <map>
#include <random>

#include "core/base/bytes.h"
#include "core/base/status.h"
#include "tests/storage/embedded/watched_disk.h"
#include "tests/storage/test_support.h"

namespace rung::storage {
namespace {

namespace fs = std::filesystem;
using Files = std::map<fs::path, std::string>;
using Records = std::vector<std::string>;

class EmbeddedLogTest : public testing::Test {
 protected:
  absl::StatusOr<std::unique_ptr<RecordLog>> Open() { return OpenEmbeddedLog(data_); }

  // Runs a server that appends `records`, trims the log to its head if asked, and stops.
  absl::Status TryToWrite(const Records& records, bool trim = false) {
    RUNG_ASSIGN_OR_RETURN(const std::unique_ptr<RecordLog> log, Open());
    const LogState state = log->Describe().value();
    RUNG_ASSIGN_OR_RETURN(const uint64_t epoch, log->Acquire(state, "node"));
    promised_ = state.head;
    for (const std::string& record : records) {
      RUNG_RETURN_IF_ERROR(log->Append(epoch, promised_ + 1, record));
      ++promised_;
    }
    return trim ? log->Trim(epoch, promised_) : absl::OkStatus();
  }
  void Write(const Records& records) { ASSERT_THAT(TryToWrite(records), Succeeds()); }

  // Leaves the state file as a power cut may, with no word of `records`.
  void WriteAheadOfTheStateFile(const Records& records) {
    const std::string before = ReadFile(state_);
    Write(records);
    WriteFile(state_, before);
  }

  Records WriteThreeSegments() {
    Records records;
    for (char fill = 'a'; fill < 'j'; ++fill) records.emplace_back(1000, fill);
    for (auto at = records.begin(); at != records.end(); at += 3) Write({at, at + 3});
    Write({});  // Cuts off the last one's zeros, where damage would be harmless.
    return records;
  }

  absl::StatusOr<Records> ReadBack() {
    RUNG_ASSIGN_OR_RETURN(const std::unique_ptr<RecordLog> log, Open());
    return log->Read(log->Describe()->floor - 1, SIZE_MAX);
  }

  Files ReadFiles() {
    Files files;
    for (const auto& entry : fs::recursive_directory_iterator(data_)) {
      if (entry.is_regular_file()) files[entry.path()] = ReadFile(entry.path());
    }
    return files;
  }

  std::vector<fs::path> Segments() {
    std::vector<fs::path> paths(fs::directory_iterator(data_ / "log"), {});
    std::ranges::sort(paths);
    return paths;
  }

  void ExpectRefusedAndLeftAsFound() {
    const Files before = ReadFiles();
    EXPECT_EQ(ReadBack().status().code(), absl::StatusCode::kDataLoss);
    EXPECT_TRUE(ReadFiles() == before) << "opening altered the folder";
  }

  TemporaryFolder folder_;
  const fs::path data_ = folder_.path() / "new" / "data";
  const fs::path state_ = data_ / "state";
  uint64_t promised_ = 0;  // The last record that the log has called safe.
};

TEST_F(EmbeddedLogTest, RecordsOfAnySizeComeBackAcrossSegments) {
  Records records;
  std::mt19937_64 random(1);
  for (const size_t size : {1, 4'096, 0, 5'000'000, 7, 4'000'000, 100'000}) {
    std::ranges::generate(records.emplace_back(size, 0), std::ref(random));
  }
  Write(records);
  EXPECT_EQ(Segments().size(), 2);
  EXPECT_TRUE(ReadBack().value() == records);
}

TEST_F(EmbeddedLogTest, TrimmingDeletesTheSegmentsBelowTheFloor) {
  WriteThreeSegments();
  ASSERT_THAT(TryToWrite({"spent", "head"}, /*trim=*/true), Succeeds());
  EXPECT_EQ(Segments().size(), 1);
  EXPECT_EQ(ReadBack().value(), Records{"head"});
}

TEST_F(EmbeddedLogTest, APowerCutAtAnySyncLosesNothingThatWasPromised) {
  const Records all = {"1", "2", "3", "4", "5", "6", "7"};
  int syncs = 0;
  for (bool finished = false; !finished; ++syncs) {
    // A server that finds a record in the page cache may show it, so from then on it is promised.
    for (const int restarts : {0, 1, 2}) {
      SCOPED_TRACE(testing::Message() << syncs << " syncs, " << restarts << " restarts");
      fs::remove_all(data_.parent_path());
      promised_ = 0;
      WatchedDisk disk;
      disk.FailSyncsAfter(syncs);
      finished = TryToWrite({"1", "2"}).ok() && TryToWrite({"3", "4"}, /*trim=*/true).ok() &&
                 TryToWrite({"5", "6"}).ok();
      disk.Mend();
      if (restarts >= 1) Write({});
      if (restarts == 2) Write({all[promised_]});
      disk.CutThePower(folder_.path());

      const LogState state = Open().value()->Describe().value();
      ASSERT_GE(state.head, promised_);
      EXPECT_EQ(ReadBack().value(), Records(&all[state.floor - 1], all.data() + state.head));
    }
  }
  EXPECT_GT(syncs, std::ssize(all));
}

TEST_F(EmbeddedLogTest, AFailedSyncIsReported) {
  WatchedDisk disk;
  const std::unique_ptr<RecordLog> log = Open().value();
  const uint64_t epoch = log->Acquire({}, "node").value();
  ASSERT_THAT(log->Append(epoch, 1, "committed"), Succeeds());
  disk.FailSyncsAfter(0);
  EXPECT_THAT(log->Append(epoch, 2, "in doubt"),
              Fails(absl::StatusCode::kUnavailable, "Input/output error"));
}

TEST_F(EmbeddedLogTest, ARecordThatLeavesThePageCacheDuringRecoveryIsKept) {
  Write({"a"});
  WriteAheadOfTheStateFile({"its sync failed"});
  std::unique_ptr<RecordLog> log = Open().value();
  WriteFile(Segments().back(), "");
  EXPECT_EQ(log->Read(0, SIZE_MAX).value(), (Records{"a", "its sync failed"}));
  ASSERT_THAT(log->Acquire(log->Describe().value(), "node"), Succeeds());
  log.reset();
  EXPECT_EQ(ReadBack().value(), (Records{"a", "its sync failed"}));
}

TEST_F(EmbeddedLogTest, ALastWriteThatIsShortOrJunkIsDropped) {
  Write({"kept"});
  WriteAheadOfTheStateFile({"also kept", std::string(100'000, 'x')});
  const fs::path newest = Segments().back();
  const std::string whole = ReadFile(newest);
  for (const size_t from : {99'000, 4'096, 60, 41}) {
    const std::string start = whole.substr(0, from);
    const size_t rest = whole.size() - from;
    for (const std::string& end : {std::string(), std::string(rest, 0), std::string(rest, '?')}) {
      WriteFile(newest, start + end);
      EXPECT_EQ(ReadBack().value(), (Records{"kept", "also kept"}));
    }
  }
  Write({"next"});
  EXPECT_EQ(ReadBack().value(), (Records{"kept", "also kept", "next"}));
}

TEST_F(EmbeddedLogTest, ASegmentWithNoWholeRecordIsReplaced) {
  Write({"kept"});
  WriteAheadOfTheStateFile({std::string(1000, 'x')});
  fs::resize_file(Segments().back(), 500);
  Write({"next"});
  EXPECT_EQ(ReadBack().value(), (Records{"kept", "next"}));
}

TEST_F(EmbeddedLogTest, ATornWriteThatHoldsAnotherLogIsStillATornWrite) {
  WriteThreeSegments();
  const std::string another_log = ReadFile(Segments().back());
  fs::remove_all(data_);
  Write({"kept"});
  WriteAheadOfTheStateFile({another_log});
  fs::resize_file(Segments().back(), another_log.size());
  EXPECT_EQ(ReadBack().value(), Records{"kept"});
}

TEST_F(EmbeddedLogTest, DamageBeforeTheLastWriteIsRefusedEvenIfTheStateFileLags) {
  Write({"a"});
  WriteAheadOfTheStateFile({std::string(50, 'b'), "c"});
  const std::string whole = ReadFile(Segments().back());
  for (const size_t at : {0, 8, 16, 24, 60}) {
    std::string damaged = whole;
    damaged[at] ^= 1;
    WriteFile(Segments().back(), damaged);
    EXPECT_THAT(Open(), Fails(absl::StatusCode::kDataLoss, "record 2 was committed"));
  }
}

TEST_F(EmbeddedLogTest, ACommittedRecordCutOffIsNotTakenForATornWrite) {
  WriteThreeSegments();
  fs::resize_file(Segments().back(), 1500);
  EXPECT_THAT(Open(), Fails(absl::StatusCode::kDataLoss, "record 8 was committed"));
}

TEST_F(EmbeddedLogTest, DamageAnywhereIsRefusedAndLeftAsFound) {
  const Records records = WriteThreeSegments();
  std::mt19937_64 random(1);
  for (const auto& [path, bytes] : ReadFiles()) {
    for (int trial = 0; trial < 60; ++trial) {
      const size_t at = trial < 3 ? 0 : random() % bytes.size();
      SCOPED_TRACE(testing::Message() << path << " at " << at << ", trial " << trial);
      std::string damaged = bytes;
      if (trial % 3 == 0) damaged[at] ^= static_cast<char>(1 << (random() % 8));
      if (trial % 3 == 1) std::fill_n(&damaged[at], std::min<size_t>(512, bytes.size() - at), 0);
      if (trial % 3 == 2) damaged.resize(at);
      WriteFile(path, damaged);
      if (damaged != bytes) ExpectRefusedAndLeftAsFound();
    }
    SCOPED_TRACE(testing::Message() << path << " deleted");
    fs::remove(path);
    ExpectRefusedAndLeftAsFound();
    WriteFile(path, bytes);
  }
  EXPECT_EQ(ReadBack().value(), records);
}

TEST_F(EmbeddedLogTest, AMissingLogIsNotTakenForANewOne) {
  Write({"a"});
  fs::remove_all(data_ / "log");
  ExpectRefusedAndLeftAsFound();
}

TEST_F(EmbeddedLogTest, ASecondServerIsRefused) {
  const std::unique_ptr<RecordLog> first = Open().value();
  EXPECT_THAT(Open(), Fails(absl::StatusCode::kFailedPrecondition, "another rungd is using"));
}

TEST_F(EmbeddedLogTest, ANewerFormatIsRefused) {
  Write({"a"});
  std::string state = "\x02 whatever format 2 keeps here";
  state += ByteWriter().Fixed64(XXH3_64bits(state.data(), state.size())).view();
  WriteFile(state_, state);
  EXPECT_THAT(Open(), Fails(absl::StatusCode::kFailedPrecondition, "is in format 2"));
}

}  // namespace
}  // namespace rung::storage

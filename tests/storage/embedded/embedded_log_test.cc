// The embedded log against what disks do: power cuts, torn writes, flipped bits, lost files.

#include "storage/embedded/embedded_log.h"

#include <fcntl.h>
#include <xxhash.h>

#include <map>
#include <random>

#include "core/base/bytes.h"
#include "core/base/status.h"
#include "storage/embedded/file.h"
#include "storage/log/envelope.h"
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

  // Leaves the head file as a power cut may, with no word of `records`.
  void WriteAheadOfTheHeadFile(const Records& records) {
    const std::string before = ReadFile(head_);
    Write(records);
    WriteFile(head_, before);
  }

  // Replaces the folder by one that version 0.1.0 wrote.
  void CopyFormat1Folder() {
    fs::remove_all(data_);
    fs::create_directories(data_);
    fs::copy("tests/fixtures/format-1/data", data_, fs::copy_options::recursive);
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
  const fs::path head_ = data_ / "head";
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
    for (int trial = 0; trial < 6; ++trial) {
      const int restarts = trial % 3;
      SCOPED_TRACE(testing::Message() << syncs << " syncs, trial " << trial);
      fs::remove_all(data_.parent_path());
      promised_ = 0;
      WatchedDisk disk;
      disk.FailSyncsAfter(syncs);
      finished = TryToWrite({"1", "2"}).ok() && TryToWrite({"3", "4"}, /*trim=*/true).ok() &&
                 TryToWrite({"5", "6"}).ok();
      disk.Mend();
      if (restarts >= 1) Write({});
      if (restarts == 2) Write({all[promised_]});
      disk.CutThePower(folder_.path(), /*seed=*/trial < 3 ? 0 : 100 * syncs + trial);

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
  WriteAheadOfTheHeadFile({"its sync failed"});
  std::unique_ptr<RecordLog> log = Open().value();
  WriteFile(Segments().back(), "");
  EXPECT_EQ(log->Read(0, SIZE_MAX).value(), (Records{"a", "its sync failed"}));
  ASSERT_THAT(log->Acquire(log->Describe().value(), "node"), Succeeds());
  log.reset();
  EXPECT_EQ(ReadBack().value(), (Records{"a", "its sync failed"}));
}

TEST_F(EmbeddedLogTest, ALastWriteThatIsShortOrJunkIsDropped) {
  Write({"kept"});
  WriteAheadOfTheHeadFile({"also kept", std::string(100'000, 'x')});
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
  WriteAheadOfTheHeadFile({std::string(1000, 'x')});
  fs::resize_file(Segments().back(), 500);
  Write({"next"});
  EXPECT_EQ(ReadBack().value(), (Records{"kept", "next"}));
}

TEST_F(EmbeddedLogTest, ATornWriteThatHoldsAnotherLogIsStillATornWrite) {
  WriteThreeSegments();
  const std::string another_log = ReadFile(Segments().back());
  fs::remove_all(data_);
  Write({"kept"});
  WriteAheadOfTheHeadFile({another_log});
  fs::resize_file(Segments().back(), another_log.size());
  EXPECT_EQ(ReadBack().value(), Records{"kept"});
}

TEST_F(EmbeddedLogTest, DamageBeforeTheLastWriteIsRefusedEvenIfTheHeadFileLags) {
  Write({"a"});
  WriteAheadOfTheHeadFile({std::string(50, 'b'), "c"});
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
    if (path == head_ || path == data_ / "lock") continue;  // They hold no data.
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

// NFS shares a file's lock among machines, and keeps a folder's to one.
TEST_F(EmbeddedLogTest, AServerThatHoldsOnlyOneOfTheLocksIsSeen) {
  Write({"a"});
  for (const fs::path& locked : {data_ / "lock", data_}) {
    const File other = File::Open(locked, O_RDONLY).value();
    ASSERT_TRUE(other.TryLock().value());
    EXPECT_THAT(Open(), Fails(absl::StatusCode::kFailedPrecondition, "another rungd is using"));
  }
}

TEST_F(EmbeddedLogTest, ATornOrMissingHeadFileIsIgnored) {
  Write({"a"});
  const std::string before = ReadFile(head_);
  Write({"b"});
  const std::string after = ReadFile(head_);
  for (size_t at = 0; at < after.size(); ++at) {
    WriteFile(head_, before.substr(0, at) + after.substr(at));
    EXPECT_EQ(ReadBack().value(), (Records{"a", "b"}));
  }
  fs::remove(head_);
  EXPECT_EQ(ReadBack().value(), (Records{"a", "b"}));
}

TEST_F(EmbeddedLogTest, TheLossOfTheVeryLastRecordIsNoticed) {
  Write({"a", "b"});
  fs::resize_file(Segments().back(), 40);
  EXPECT_THAT(Open(), Fails(absl::StatusCode::kDataLoss, "record 2 was committed"));
}

TEST_F(EmbeddedLogTest, APowerCutWhileShrinkingLeavesEachRecordInOneFormOrTheOther) {
  const auto first_byte = [](uint64_t /*sequence*/, std::string_view record) {
    return absl::StatusOr<std::string>(record.substr(0, 1));
  };
  for (int syncs = 0, finished = 0; finished == 0; ++syncs) {
    for (const int seed : {0, 1, 2, 3}) {
      fs::remove_all(data_);
      WatchedDisk disk;
      const Records records = WriteThreeSegments();
      {
        const std::unique_ptr<RecordLog> log = Open().value();
        const uint64_t epoch = log->Acquire(log->Describe().value(), "node").value();
        disk.FailSyncsAfter(syncs);
        finished = log->Shrink(epoch, 5, first_byte).ok() ? 1 : 0;
      }
      disk.CutThePower(folder_.path(), seed);
      const Records found = ReadBack().value();
      ASSERT_EQ(found.size(), records.size());
      for (size_t i = 0; i < found.size(); ++i) {
        const bool shrunk = i >= 4 && (finished == 1 || found[i].size() == 1);
        EXPECT_EQ(found[i], shrunk ? records[i].substr(0, 1) : records[i]);
      }
    }
  }
}

TEST_F(EmbeddedLogTest, FreeBytesCountsWritesAtOnce) {
  WatchedDisk disk;
  disk.free_bytes = 1 << 20;
  const std::unique_ptr<RecordLog> log = Open().value();
  const uint64_t epoch = log->Acquire({}, "node").value();
  EXPECT_EQ(log->FreeBytes(), 1 << 20);
  ASSERT_THAT(log->Append(epoch, 1, std::string(1 << 19, 'x')), Succeeds());
  disk.free_bytes = 1 << 19;
  EXPECT_EQ(log->FreeBytes(), 1 << 19);
}

TEST_F(EmbeddedLogTest, APowerCutAnywhereInTheMigrationFromFormat1LosesNothing) {
  CopyFormat1Folder();
  const Records old = ReadBack().value();
  EXPECT_EQ(FormatOf(ReadFile(state_)), 1) << "reading alone must not migrate it";
  bool finished = false;
  for (int syncs = 0; !finished; ++syncs) {
    for (const int seed : {0, 1, 2, 3, 4}) {
      SCOPED_TRACE(testing::Message() << syncs << " syncs, seed " << seed);
      CopyFormat1Folder();
      WatchedDisk disk;
      disk.SyncAll(folder_.path());
      disk.FailSyncsAfter(syncs);
      finished = TryToWrite({"new"}).ok();
      disk.CutThePower(folder_.path(), seed);

      Records found = ReadBack().value();
      if (finished || found.size() > old.size()) {
        EXPECT_EQ(found.back(), "new");
        EXPECT_EQ(FormatOf(ReadFile(state_)), kFormatVersion) << "an old server must refuse it";
        found.pop_back();
      }
      EXPECT_TRUE(found == old);
    }
  }
}

TEST_F(EmbeddedLogTest, AFormat1StateFileThatAPowerCutToreStillOpens) {
  CopyFormat1Folder();
  const Records old = ReadBack().value();
  const std::string whole = ReadFile(state_);
  constexpr size_t kFloor = 9;
  constexpr size_t kHead = 17;
  for (const int change : {-1, 1}) {
    std::string torn = whole;
    torn[kHead] = static_cast<char>(torn[kHead] + change);
    WriteFile(state_, torn);
    EXPECT_TRUE(ReadBack().value() == old);
    ++torn[kFloor];
    WriteFile(state_, torn);
    ExpectRefusedAndLeftAsFound();
  }
}

TEST_F(EmbeddedLogTest, ANewerFormatIsRefused) {
  Write({"a"});
  std::string state = "\x03 whatever format 3 keeps here";
  state += ByteWriter().Fixed64(XXH3_64bits(state.data(), state.size())).view();
  WriteFile(state_, state);
  EXPECT_THAT(Open(), Fails(absl::StatusCode::kFailedPrecondition, "is in format 3"));
}

}  // namespace
}  // namespace rung::storage

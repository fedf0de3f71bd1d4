#include "storage/backup/backup.h"

#include <sstream>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/reason.h"
#include "core/sorted_set/sorted_set.h"
#include "storage/backup/backups.h"
#include "tests/storage/test_support.h"

namespace rung::storage {
namespace {

class BackupTest : public KeyspaceTest {
 protected:
  // Gives the next `count` of 1,000 members one score, in one request. Returns its effects.
  std::string Write(int count) {
    const size_t start = keyspace().journal().buffer().size();
    SortedSet& set = *keyspace().FindOrCreate<SortedSet>("scores").value();
    for (int i = 0; i < count; ++i) set.Put(absl::StrCat("member", next_++ % 1000), next_score_);
    ++next_score_;
    keyspace().Settle();
    return keyspace().journal().buffer().substr(start);
  }

  static constexpr size_t kSliceBytes = 500;
  static constexpr size_t kMaxUnreadBytes = 5000;
  Backups backups_{kMaxUnreadBytes, kSliceBytes};
  int next_ = 0;
  int next_score_ = 0;
};

TEST_F(BackupTest, TakenBesideWritesItRestoresToOneInstant) {
  Write(1000);
  const std::shared_ptr<Backup> backup = backups_.Start(keyspace()).value();
  std::vector<Rows> instants;
  std::string file;
  for (std::string bytes; !(bytes = backup->Read().value()).empty(); file += bytes) {
    EXPECT_LE(bytes.size(), 2 * kSliceBytes);
    instants.push_back(RowsOf(keyspace()));
    backups_.Add(Write(10));
  }

  Keyspace restored;
  std::istringstream in(file);
  EXPECT_EQ(ReadBackup(in, [&](std::string_view effects) { return restored.Replay(effects); }),
            absl::StatusOr<WallTime>(keyspace().now().wall));
  EXPECT_GT(instants.size(), 20);
  EXPECT_EQ(std::count(instants.begin(), instants.end(), RowsOf(restored)), 1);
}

TEST_F(BackupTest, RowsLargerThanAReadDoNotPileUp) {
  SortedSet& set = keyspace().Create<SortedSet>("large rows");
  for (int i = 0; i < 50; ++i) set.Put(absl::StrCat(i, std::string(3000, '.')), i);
  keyspace().Settle();
  const std::shared_ptr<Backup> backup = backups_.Start(keyspace()).value();
  absl::StatusOr<std::string> bytes;
  size_t size = 0;
  for (; (bytes = backup->Read()).ok() && !bytes->empty(); size += bytes->size()) {
    backups_.Add(Write(1));
  }
  EXPECT_THAT(bytes, Succeeds());
  EXPECT_GT(size, 50 * 3000);
}

TEST_F(BackupTest, WritesThatOutrunTheReaderEndIt) {
  Write(1000);
  const std::shared_ptr<Backup> backup = backups_.Start(keyspace()).value();
  absl::StatusOr<std::string> bytes;
  while ((bytes = backup->Read()).ok() && !bytes->empty()) backups_.Add(Write(50));
  EXPECT_THAT(bytes, Fails(absl::StatusCode::kResourceExhausted, "behind new writes"));
  EXPECT_EQ(ReasonOf(bytes.status()), Reason::kBusy);
}

TEST_F(BackupTest, AFifthAtOnceIsToldToRetry) {
  std::vector<std::shared_ptr<Backup>> running(4);
  for (std::shared_ptr<Backup>& backup : running) backup = backups_.Start(keyspace()).value();
  EXPECT_EQ(ReasonOf(backups_.Start(keyspace()).status()), Reason::kBusy);
}

TEST_F(BackupTest, StalledBackupsShareOneLimitAndFailBeforeOneThatKeepsUp) {
  Write(1000);
  const std::shared_ptr<Backup> quick = backups_.Start(keyspace()).value();
  const std::shared_ptr<Backup> stalled[] = {backups_.Start(keyspace()).value(),
                                             backups_.Start(keyspace()).value()};
  while (!quick->Read().value().empty()) {
    backups_.Add(Write(10));
    EXPECT_LE(backups_.unread_bytes(), kMaxUnreadBytes + 100);  // Frames have headers.
  }
  for (const std::shared_ptr<Backup>& backup : stalled) {
    EXPECT_THAT(backup->Read(), Fails(absl::StatusCode::kResourceExhausted, "behind new writes"));
  }
  EXPECT_EQ(backups_.unread_bytes(), 0);
}

}  // namespace
}  // namespace rung::storage

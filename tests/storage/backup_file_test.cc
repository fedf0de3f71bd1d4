#include "storage/backup/backup_file.h"

#include <sstream>

#include "tests/storage/test_support.h"

namespace rung::storage {
namespace {

class BackupFileTest : public testing::Test {
 protected:
  static constexpr WallTime kStarted{Duration(1'700'000'000'000'000)};

  // The signature with the first frame, then each later frame.
  static std::vector<std::string> Pieces(WallTime started = kStarted) {
    std::vector<std::string> pieces;
    std::string out;
    BackupEncoder encoder(started, out);
    for (const char* effects : {"one", "two"}) {
      encoder.Add(effects);
      encoder.Add("");
      pieces.push_back(std::exchange(out, {}));
    }
    encoder.Finish();
    pieces.push_back(out);
    return pieces;
  }

  absl::StatusOr<WallTime> Read(const std::string& bytes) {
    std::istringstream file(bytes);
    return ReadBackup(file, [this](std::string_view effects) {
      applied_.emplace_back(effects);
      return absl::OkStatus();
    });
  }

  const std::vector<std::string> pieces_ = Pieces();
  const std::string whole_ = pieces_[0] + pieces_[1] + pieces_[2];
  std::vector<std::string> applied_;
};

TEST_F(BackupFileTest, ReadsBackWhatWasWritten) {
  EXPECT_EQ(Read(whole_).value(), kStarted);
  EXPECT_THAT(applied_, testing::ElementsAre("one", "two"));
}

TEST_F(BackupFileTest, ACutAtAnyByteIsRefused) {
  for (size_t size = 0; size < whole_.size(); ++size) {
    EXPECT_FALSE(Read(whole_.substr(0, size)).ok()) << size;
  }
  EXPECT_THAT(Read(pieces_[0]), Fails(absl::StatusCode::kDataLoss, "is cut short"));
}

TEST_F(BackupFileTest, AnyFlippedBitIsRefused) {
  for (size_t bit = 0; bit < whole_.size() * 8; ++bit) {
    std::string damaged = whole_;
    damaged[bit / 8] ^= static_cast<char>(1 << (bit % 8));
    EXPECT_FALSE(Read(damaged).ok()) << bit;
  }
}

TEST_F(BackupFileTest, MissingForeignAndExtraFramesAreRefused) {
  const auto misplaced = Fails(absl::StatusCode::kDataLoss, "frame 2 is misplaced");
  EXPECT_THAT(Read(pieces_[0] + pieces_[2]), misplaced);
  EXPECT_THAT(Read(pieces_[0] + Pieces(kStarted + Duration(1))[1] + pieces_[2]), misplaced);
  EXPECT_THAT(Read(whole_ + whole_), Fails(absl::StatusCode::kDataLoss, "more bytes follow"));
}

TEST_F(BackupFileTest, AnotherKindOfFileIsNamedAsSuch) {
  EXPECT_THAT(Read("REDIS0012 and so on"),
              Fails(absl::StatusCode::kInvalidArgument, "is not a Rung backup"));
}

}  // namespace
}  // namespace rung::storage

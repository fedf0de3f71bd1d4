#include "storage/embedded/segment.h"

#include <fcntl.h>
#include <xxhash.h>

#include <cassert>

#include "core/base/bytes.h"
#include "core/base/status.h"

namespace rung::storage {
namespace {

// A header is four words: the mark, the sequence number, the record's size and its checksum.
constexpr size_t kWordBytes = sizeof(uint64_t);
constexpr size_t kHeaderBytes = 4 * kWordBytes;
// A segment is read whole, and deleted whole.
constexpr size_t kFullSegmentBytes = 8 << 20;
constexpr size_t kPaddingBytes = 64 << 10;

ByteWriter RecordHeader(uint64_t mark, uint64_t sequence, std::string_view record) {
  ByteWriter header;
  header.Fixed64(mark).Fixed64(sequence).Fixed64(record.size());
  header.Fixed64(XXH3_64bits(record.data(), record.size()));
  return header;
}

}  // namespace

absl::StatusOr<Segment> Segment::Load(SegmentName name) {
  RUNG_ASSIGN_OR_RETURN(std::string bytes, ReadWholeFile(name.path));
  Segment segment(std::move(name), std::move(bytes));
  while (segment.IndexNextRecord()) {
  }
  return segment;
}

bool Segment::IndexNextRecord() {
  const std::string_view rest = std::string_view(bytes_).substr(starts_.back());
  ByteReader in(rest);
  in.Raw(2 * kWordBytes);
  const uint64_t size = in.Fixed64();
  in.Raw(kWordBytes);
  const std::string_view record = in.Raw(size);
  if (!in.ok() || !rest.starts_with(RecordHeader(name_.mark, end(), record).view())) return false;
  starts_.push_back(starts_.back() + kHeaderBytes + size);
  return true;
}

std::string_view Segment::record(uint64_t sequence) const {
  assert(Holds(sequence));
  const size_t index = sequence - name_.first;
  const size_t start = starts_[index] + kHeaderBytes;
  return std::string_view(bytes_).substr(start, starts_[index + 1] - start);
}

bool Segment::HasLaterRecord() const {
  const std::string mark = ByteWriter().Fixed64(name_.mark).str();
  for (size_t at = starts_.back(); (at = bytes_.find(mark, at + 1)) != std::string::npos;) {
    if (ByteReader(std::string_view(bytes_).substr(at + kWordBytes)).Fixed64() > end()) return true;
  }
  return false;
}

absl::Status Segment::SyncAndTruncate(uint64_t last_synced) const {
  RUNG_ASSIGN_OR_RETURN(const File file, File::Open(name_.path, O_WRONLY));
  // Only the last can be unsynced. It is written again, because after a sync that failed the kernel
  // goes on showing it, and takes it for saved.
  if (const uint64_t last = end() - 1; last > last_synced && Holds(last)) {
    const size_t start = starts_[last - first()];
    RUNG_RETURN_IF_ERROR(file.WriteAt(start, bytes_.substr(start, starts_.back() - start)));
  }
  RUNG_RETURN_IF_ERROR(file.Resize(starts_.back()));
  return file.SyncData();
}

absl::Status ReplaceSegment(const SegmentName& name, std::span<const std::string> records) {
  std::string bytes;
  uint64_t sequence = name.first;
  for (const std::string& record : records) {
    bytes.append(RecordHeader(name.mark, sequence++, record).view()).append(record);
  }
  return ReplaceFile(name.path, bytes);
}

absl::StatusOr<SegmentWriter> SegmentWriter::Create(const SegmentName& name) {
  RUNG_ASSIGN_OR_RETURN(File file, File::Open(name.path, O_WRONLY | O_CREAT | O_TRUNC));
  RUNG_RETURN_IF_ERROR(SyncFolder(name.path.parent_path()));
  return SegmentWriter(std::move(file), name);
}

absl::Status SegmentWriter::Append(std::string_view record) {
  RUNG_RETURN_IF_ERROR(file_.WriteAt(size_, RecordHeader(mark_, next_++, record).view()));
  RUNG_RETURN_IF_ERROR(file_.WriteAt(size_ + kHeaderBytes, record));
  size_ += kHeaderBytes + record.size();
  if (size_ >= padded_size_ && record.size() < kPaddingBytes / 16) Pad();
  return file_.SyncData();
}

// A sync is quicker if the file has not grown, so small records mostly overwrite zeros.
void SegmentWriter::Pad() {
  // A disk that has no room for these may still have some for records.
  file_.WriteAt(size_, std::string(kPaddingBytes, '\0')).IgnoreError();
  padded_size_ = size_ + kPaddingBytes;
}

bool SegmentWriter::full() const { return size_ >= kFullSegmentBytes; }

}  // namespace rung::storage

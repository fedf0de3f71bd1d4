#include "core/container/hash_index.h"

#include <algorithm>
#include <utility>

namespace rung {

void HashIndex::Segment::Insert(uint64_t hash, Handle handle) {
  int at = HomeBucket(hash);
  for (; buckets[at].SlotsTagged(kFree) == 0; at = NextBucket(at)) ++buckets[at].overflowed;
  const int index = std::countr_zero(buckets[at].SlotsTagged(kFree));
  buckets[at].tags[index] = Tag(hash);
  buckets[at].handles[index] = handle;
  ++size;
}

void HashIndex::Segment::List(std::vector<Handle>& handles) const {
  handles.reserve(handles.size() + size);
  for (const Bucket& bucket : buckets) {
    for (int i = 0; i < kBucketSlots; ++i) {
      if (bucket.tags[i] != kFree) handles.push_back(bucket.handles[i]);
    }
  }
}

HashIndex& HashIndex::operator=(HashIndex&& other) noexcept {
  std::swap(directory_, other.directory_);
  std::swap(size_, other.size_);
  std::swap(depth_, other.depth_);
  std::swap(segments_, other.segments_);
  std::swap(deepest_segments_, other.deepest_segments_);
  return *this;
}

HashIndex::~HashIndex() {
  for (size_t i = 0; i < directory_.size();) {
    const Segment* segment = directory_[i];
    i += size_t{1} << (depth_ - segment->depth);
    delete segment;
  }
}

size_t HashIndex::bytes() const {
  return segments_ * sizeof(Segment) + directory_.capacity() * sizeof(void*);
}

void HashIndex::Reserve(size_t count) {
  depth_ = std::bit_width(count / kSplitSize);
  segments_ = deepest_segments_ = 1 << depth_;
  directory_.resize(segments_);
  for (Segment*& segment : directory_) segment = new Segment{.depth = depth_};
}

void HashIndex::Insert(uint64_t hash, Handle handle, Rehash rehash) {
  if (!allocated()) Reserve(1);
  while (SegmentFor(hash).size >= kSplitSize) Split(hash, rehash);
  SegmentFor(hash).Insert(hash, handle);
  ++size_;
}

void HashIndex::Erase(uint64_t hash, Handle handle, Rehash rehash) {
  if (--size_ == 0) {
    *this = HashIndex();
    return;
  }
  Segment& segment = SegmentFor(hash);
  const Slot slot = segment.Find(hash, [&](Handle found) { return found == handle; });
  slot.bucket->tags[slot.index] = kFree;
  for (int at = HomeBucket(hash); &segment.buckets[at] != slot.bucket; at = NextBucket(at)) {
    --segment.buckets[at].overflowed;
  }
  if (--segment.size < kMergeSize) MergeIfSparse(hash, rehash);
}

void HashIndex::Replace(uint64_t hash, Handle from, Handle to) {
  const Slot slot = SegmentFor(hash).Find(hash, [&](Handle found) { return found == from; });
  slot.bucket->handles[slot.index] = to;
}

uint64_t HashIndex::ListSegment(uint64_t hash, std::vector<Handle>& handles) const {
  if (size_ == 0) return 0;
  const Segment& segment = SegmentFor(hash);
  segment.List(handles);
  return (hash | ~uint64_t{0} >> segment.depth) + 1;
}

std::span<HashIndex::Segment*> HashIndex::Run(uint64_t hash, int depth) {
  const size_t length = size_t{1} << (depth_ - depth);
  return std::span(directory_).subspan(IndexFor(hash) & -length, length);
}

void HashIndex::Split(uint64_t hash, Rehash rehash) {
  Segment& segment = SegmentFor(hash);
  if (segment.depth == depth_) ResizeDirectory(depth_ + 1);
  std::vector<Handle> handles;
  segment.List(handles);

  const std::span<Segment*> run = Run(hash, segment.depth);
  segment = Segment{.depth = segment.depth + 1};
  std::fill(run.begin() + run.size() / 2, run.end(), new Segment{.depth = segment.depth});
  ++segments_;
  if (segment.depth == depth_) deepest_segments_ += 2;
  InsertAll(handles, rehash);
}

void HashIndex::MergeIfSparse(uint64_t hash, Rehash rehash) {
  Segment& segment = SegmentFor(hash);
  if (segment.depth == 0) return;
  const Segment& buddy = SegmentFor(hash ^ uint64_t{1} << (64 - segment.depth));
  if (buddy.depth != segment.depth || buddy.size + segment.size > kMergeSize) return;
  std::vector<Handle> handles;
  buddy.List(handles);
  delete &buddy;

  --segments_;
  if (segment.depth == depth_) deepest_segments_ -= 2;
  const std::span<Segment*> run = Run(hash, --segment.depth);
  std::fill(run.begin(), run.end(), &segment);
  InsertAll(handles, rehash);
  if (deepest_segments_ == 0) ResizeDirectory(depth_ - 1);
}

void HashIndex::InsertAll(std::span<const Handle> handles, Rehash rehash) {
  uint64_t hashes[kSplitSize];
  rehash(handles, hashes);
  for (size_t i = 0; i < handles.size(); ++i) SegmentFor(hashes[i]).Insert(hashes[i], handles[i]);
}

void HashIndex::ResizeDirectory(int depth) {
  std::vector<Segment*> resized(size_t{1} << depth);
  for (size_t i = 0; i < resized.size(); ++i) resized[i] = directory_[i << depth_ >> depth];
  // Only a segment of the greatest depth differs from its neighbour in a pair of entries.
  deepest_segments_ = depth == 0 ? 1 : 0;
  for (size_t i = 1; i < resized.size(); i += 2) {
    if (resized[i] != resized[i - 1]) deepest_segments_ += 2;
  }
  directory_ = std::move(resized);
  depth_ = depth;
}

}  // namespace rung

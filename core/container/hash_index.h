#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "absl/functional/function_ref.h"
#include "core/container/prefetch.h"

namespace rung {

// Maps hashes to 32-bit handles, and leaves the keys to its caller.
//
// The top bits of a hash choose a 1 KiB segment. Segments split and merge one at a time, so no
// insert or erase ever rehashes more than two of them. Not thread-safe.
class HashIndex {
 public:
  using Handle = uint32_t;
  // Writes the hash of each handle's key. It gets many at once so that it can prefetch them.
  using Rehash = absl::FunctionRef<void(std::span<const Handle>, uint64_t* hashes)>;

  HashIndex() = default;
  HashIndex(HashIndex&& other) noexcept { *this = std::move(other); }
  HashIndex& operator=(HashIndex&& other) noexcept;
  ~HashIndex();

  size_t size() const { return size_; }
  // True from Reserve or the first insert, until the last handle is erased.
  bool allocated() const { return !directory_.empty(); }
  size_t bytes() const;

  // The first handle under `hash` that `matches` accepts.
  template <typename Matches>
  std::optional<Handle> Find(uint64_t hash, Matches matches) const {
    if (size_ == 0) return std::nullopt;
    const Slot slot = SegmentFor(hash).Find(hash, matches);
    if (slot.bucket == nullptr) return std::nullopt;
    return slot.bucket->handles[slot.index];
  }

  // Gives an empty index the segments for `count` handles, which the caller goes on to insert.
  void Reserve(size_t count);
  void Insert(uint64_t hash, Handle handle, Rehash rehash);
  // The handle must be present.
  void Erase(uint64_t hash, Handle handle, Rehash rehash);
  void Replace(uint64_t hash, Handle from, Handle to);

  // Appends the handles in the segment that holds `hash`. Returns the first hash of the next
  // segment, or 0 after the last.
  uint64_t ListSegment(uint64_t hash, std::vector<Handle>& handles) const;

  void Prefetch(uint64_t hash) const {
    if (allocated()) PrefetchLine(&SegmentFor(hash).buckets[HomeBucket(hash)]);
  }
  // An insert also counts itself in the segment's header.
  void PrefetchForInsert(uint64_t hash) const {
    if (allocated()) PrefetchLine(&SegmentFor(hash));
  }

 private:
  static constexpr int kBucketSlots = 12;
  static constexpr int kSegmentBuckets = 15;
  static constexpr int kSplitSize = 160;
  static constexpr int kMergeSize = 100;
  static constexpr uint8_t kFree = 0;

  // One cache line.
  struct alignas(64) Bucket {
    // A bit for each slot that has this tag.
    uint32_t SlotsTagged(uint8_t tag) const {
#ifdef __SSE2__
      const __m128i line = _mm_load_si128(reinterpret_cast<const __m128i*>(this));
      const __m128i equal = _mm_cmpeq_epi8(line, _mm_set1_epi8(static_cast<char>(tag)));
      return _mm_movemask_epi8(equal) & ((1 << kBucketSlots) - 1);
#else
      uint32_t slots = 0;
      for (int i = 0; i < kBucketSlots; ++i) slots |= uint32_t{tags[i] == tag} << i;
      return slots;
#endif
    }

    uint8_t tags[kBucketSlots];
    uint32_t overflowed;  // Handles that found this bucket full and went on to a later one.
    Handle handles[kBucketSlots];
  };

  struct Slot {
    Bucket* bucket;
    int index;
  };

  struct Segment {
    template <typename Matches>
    Slot Find(uint64_t hash, Matches matches) {
      int at = HomeBucket(hash);
      for (int probes = 0; probes < kSegmentBuckets; ++probes, at = NextBucket(at)) {
        Bucket& bucket = buckets[at];
        for (uint32_t slots = bucket.SlotsTagged(Tag(hash)); slots != 0; slots &= slots - 1) {
          const int index = std::countr_zero(slots);
          if (matches(bucket.handles[index])) return {&bucket, index};
        }
        if (bucket.overflowed == 0) break;
      }
      return {nullptr, 0};
    }
    void Insert(uint64_t hash, Handle handle);
    void List(std::vector<Handle>& handles) const;

    int depth;  // How many top bits all of its hashes share.
    int size;
    Bucket buckets[kSegmentBuckets];
  };

  static uint8_t Tag(uint64_t hash) { return (hash & 0xff) == kFree ? 1 : hash & 0xff; }
  static int HomeBucket(uint64_t hash) { return (hash >> 8 & 0xffff) * kSegmentBuckets >> 16; }
  static int NextBucket(int bucket) { return bucket + 1 == kSegmentBuckets ? 0 : bucket + 1; }

  // Two shifts, because one of 64 bits is undefined.
  size_t IndexFor(uint64_t hash) const { return hash >> 1 >> (63 - depth_); }
  Segment& SegmentFor(uint64_t hash) const { return *directory_[IndexFor(hash)]; }
  // The run of directory entries that a segment of `depth` around `hash` takes.
  std::span<Segment*> Run(uint64_t hash, int depth);

  void Split(uint64_t hash, Rehash rehash);
  void MergeIfSparse(uint64_t hash, Rehash rehash);
  void InsertAll(std::span<const Handle> handles, Rehash rehash);
  void ResizeDirectory(int depth);

  std::vector<Segment*> directory_;  // Owns the segments; 2^depth_ entries, or none when empty.
  uint32_t size_ = 0;
  int depth_ = 0;
  int segments_ = 0;
  int deepest_segments_ = 0;  // Those whose depth is depth_.
};

}  // namespace rung

#include "core/container/indexed_tree.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"

namespace rung {

std::optional<SortKey> IndexedTree::Find(std::string_view member) const {
  const auto handle = entries_.FindHandle(member);
  if (!handle) return std::nullopt;
  return tree_.PositionOf(*handle).key();
}

std::optional<Placement> IndexedTree::Locate(std::string_view member) const {
  const auto handle = entries_.FindHandle(member);
  if (!handle) return std::nullopt;
  const CountedTree::Position position = tree_.PositionOf(*handle);
  return Placement{position.key(), CountedTree::RankOf(position)};
}

size_t IndexedTree::CountBelow(const SortKey& key, std::string_view member) const {
  return CountedTree::RankOf(tree_.LowerBound(key, member));
}

void IndexedTree::Visit(size_t first, size_t count, Direction direction, ItemVisitor visit) const {
  const bool forward = direction == Direction::kForward;
  const int step = forward ? 1 : -1;
  auto [leaf, row] = tree_.Select(forward ? first : first + count - 1);
  while (true) {
    const int rows = std::min<size_t>(count, forward ? leaf->size - row : row + 1);
    for (int i = 0; i < rows; ++i) entries_.PrefetchEntry(leaf->handle(row + i * step));
    for (int i = 0; i < rows; ++i, row += step) {
      if (!visit({leaf->key(row), entries_.key(leaf->handle(row))})) return;
    }
    count -= rows;
    if (count == 0) return;
    leaf = CountedTree::NeighbourLeaf(leaf, step);
    row = forward ? 0 : leaf->size - 1;
  }
}

uint64_t IndexedTree::Scan(uint64_t cursor, ItemVisitor visit) const {
  return entries_.Scan(cursor, [&](std::string_view member, CountedTree::LeafId) {
    return visit({*Find(member), member});
  });
}

size_t IndexedTree::Put(std::string_view member, const SortKey& key) {
  const auto [handle, is_new] = entries_.Insert(member);
  if (!is_new) tree_.Erase(tree_.PositionOf(handle));
  return tree_.Insert(handle, key);
}

void IndexedTree::Load(size_t count, ItemSource next) {
  entries_.Reserve(count);
  RankedItem items[kPrefetchWindow];
  uint64_t hashes[kPrefetchWindow];
  while (size() < count) {
    const size_t batch = std::min(kPrefetchWindow, count - size());
    for (size_t i = 0; i < batch; ++i) {
      items[i] = next();
      entries_.PrefetchForInsert(hashes[i] = HashOf(items[i].member));
    }
    for (size_t i = 0; i < batch; ++i) {
      tree_.Insert(entries_.InsertNew(hashes[i], items[i].member), items[i].key);
    }
  }
}

bool IndexedTree::Erase(std::string_view member) {
  const auto handle = entries_.FindHandle(member);
  if (!handle) return false;
  tree_.Erase(tree_.PositionOf(*handle));
  if (const auto moved = entries_.EraseHandle(*handle)) tree_.Rename(*moved, *handle);
  return true;
}

// Each pass follows one pointer for every probe, by which time the pass before has loaded it.
void IndexedTree::Prefetch(std::span<const Probe> probes) {
  struct Walk {
    uint64_t hash;
    std::optional<CountedTree::Handle> handle;
    TreeNode* descent;  // Towards the member's new place.
  };
  absl::InlinedVector<Walk, kPrefetchWindow> walks(probes.size());
  const auto pass = [&](auto step) {
    for (size_t i = 0; i < probes.size(); ++i) step(probes[i], *probes[i].tree, walks[i]);
  };
  const auto descend = [](const Probe& probe, Walk& walk, int to_height) {
    while (probe.new_word && walk.descent->height > to_height) {
      TreeNode* node = walk.descent;
      const auto below = [&](uint64_t word) { return word <= *probe.new_word; };
      walk.descent =
          node->child(TreeNode::FirstFailing(node->column(0), {1, node->size}, below) - 1);
      if (node->height == to_height + 1) {
        return walk.descent->Prefetch(to_height == 0 ? node->width : 1);
      }
    }
  };

  pass([&](const Probe& probe, const IndexedTree& self, Walk& walk) {
    walk = {.hash = HashOf(probe.member), .descent = self.tree_.root()};
    self.entries_.PrefetchBucket(walk.hash);
    descend(probe, walk, 1);
  });
  pass([&](const Probe& probe, const IndexedTree& self, Walk& walk) {
    walk.handle = self.entries_.LikelyHandle(walk.hash);
    if (walk.handle) self.entries_.PrefetchEntry(*walk.handle);
    descend(probe, walk, 0);
  });
  pass([](const Probe&, const IndexedTree& self, Walk& walk) {
    if (walk.handle) self.tree_.LeafOf(*walk.handle)->Prefetch(0);
  });
  pass([](const Probe& probe, const IndexedTree& self, Walk& walk) {
    if (!walk.handle) return;
    const auto [leaf, row] = self.tree_.PositionOf(*walk.handle);
    // A read takes one key. A move also closes the gap that it leaves.
    leaf->PrefetchKeys({row, probe.new_word ? leaf->size : row + 1});
    if (leaf->parent != nullptr) leaf->parent->Prefetch(0);
  });
}

}  // namespace rung

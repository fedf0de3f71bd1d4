#include "core/container/indexed_tree.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"

namespace rung {

std::optional<SortKey> IndexedTree::Find(std::string_view member) const {
  const auto handle = entries_.FindHandle(member);
  if (!handle) return std::nullopt;
  return tree_.KeyOf(*handle);
}

std::optional<Placement> IndexedTree::Locate(std::string_view member) const {
  const auto handle = entries_.FindHandle(member);
  if (!handle) return std::nullopt;
  const CountedTree::Position position = tree_.PositionOf(*handle);
  return Placement{tree_.KeyOf(*handle), CountedTree::RankOf(position)};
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
    count -= rows;
    TreeNode* next = count == 0 ? nullptr : CountedTree::NeighbourLeaf(leaf, step);
    for (int i = 0; i < rows; ++i) entries_.PrefetchEntry(leaf->handle(row + i * step));
    if (next != nullptr) PrefetchLines(next, TreeNode::Bytes(width(), 0));
    for (int i = 0; i < rows; ++i, row += step) {
      if (!visit({leaf->key(row), entries_.key(leaf->handle(row))})) return;
    }
    if (next == nullptr) return;
    leaf = next;
    row = forward ? 0 : leaf->size - 1;
  }
}

uint64_t IndexedTree::Scan(uint64_t cursor, ItemVisitor visit) const {
  return entries_.Scan(cursor, [&](std::string_view member, CountedTree::Address) {
    return visit({*Find(member), member});
  });
}

size_t IndexedTree::Put(std::string_view member, const SortKey& key) {
  const auto [handle, is_new] = entries_.Insert(member);
  if (!is_new) tree_.Erase(tree_.PositionOf(handle));
  return tree_.Insert(handle, key);
}

void IndexedTree::Load(size_t count, ItemSource next) {
  RankedItem items[kPrefetchWindow];
  uint64_t hashes[kPrefetchWindow];
  while (size() < count) {
    const size_t batch = std::min(kPrefetchWindow, count - size());
    for (size_t i = 0; i < batch; ++i) {
      items[i] = next();
      hashes[i] = HashOf(items[i].member);
      entries_.PrefetchBucket(hashes[i]);
      entries_.PrefetchForInsert(hashes[i]);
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
  if (entries_.EraseHandle(*handle)) tree_.UpdateHandle(*handle);
  return true;
}

// Each pass follows one pointer for every probe, by which time an earlier pass has loaded it. The
// passes are kept short, so that the processor has several probes' page walks under way at once.
void IndexedTree::Prefetch(std::span<const Probe> probes) {
  struct Walk {
    uint64_t hash;
    std::optional<CountedTree::Handle> handle;
    TreeNode* home;     // The member's leaf.
    TreeNode** onward;  // Leads to the leaf of its new key, if there is one to find.
  };
  absl::InlinedVector<Walk, kPrefetchWindow> walks(probes.size());
  const auto pass = [&](auto step) {
    for (size_t i = 0; i < probes.size(); ++i) step(probes[i], *probes[i].tree, walks[i]);
  };
  const auto towards = [](TreeNode* node, uint64_t word) {
    const auto is_before = [&](int row) { return node->word(0, row) <= word; };
    return &node->child(TreeNode::FirstFailing({1, node->size}, is_before) - 1);
  };
  const auto prepare_search = [](TreeNode* node) {
    node->PrefetchHeader();
    node->PrefetchColumn(0);
  };

  pass(
      [](const Probe& probe, const IndexedTree&, Walk& walk) { walk.hash = HashOf(probe.member); });
  pass([](const Probe&, const IndexedTree& self, Walk& walk) {
    self.entries_.PrefetchBucket(walk.hash);
  });
  pass([&](const Probe& probe, const IndexedTree& self, Walk& walk) {
    // The upper levels are few enough to stay in the cache.
    TreeNode* node = self.tree_.root();
    if (!probe.new_word || node->height < 2) return;
    while (node->height > 2) node = *towards(node, *probe.new_word);
    walk.onward = towards(node, *probe.new_word);
    prepare_search(*walk.onward);
  });
  pass([](const Probe&, const IndexedTree& self, Walk& walk) {
    walk.handle = self.entries_.LikelyHandle(walk.hash);
    walk.handle ? self.entries_.PrefetchEntry(*walk.handle)
                : self.entries_.PrefetchForInsert(walk.hash);
  });
  pass([&](const Probe& probe, const IndexedTree&, Walk& walk) {
    if (walk.onward == nullptr) return;
    (*walk.onward)->PrefetchCells();
    PrefetchLine(walk.onward = towards(*walk.onward, *probe.new_word));
  });
  pass([&](const Probe&, const IndexedTree& self, Walk& walk) {
    if (walk.onward != nullptr) prepare_search(*walk.onward);
    if (!walk.handle) return;
    walk.home = self.tree_.LeafOf(*walk.handle);
    walk.home->PrefetchHeader();
    walk.home->PrefetchKey(self.tree_.SlotOf(*walk.handle), self.width());
  });
  pass([](const Probe& probe, const IndexedTree& self, Walk& walk) {
    if (walk.onward != nullptr) {
      TreeNode* leaf = *walk.onward;
      self.tree_.HintLeaf(*probe.new_word, leaf);
      PrefetchLine(leaf->cells + leaf->next_slot());
      leaf->PrefetchKey(leaf->next_slot(), self.width());
    }
    if (walk.home == nullptr || walk.home->parent == nullptr) return;
    walk.home->parent->PrefetchHeader();
    walk.home->parent->PrefetchCells();
  });
}

}  // namespace rung

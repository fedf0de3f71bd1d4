#include "core/container/indexed_tree.h"

#include <algorithm>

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

bool IndexedTree::Erase(std::string_view member) {
  const auto handle = entries_.FindHandle(member);
  if (!handle) return false;
  tree_.Erase(tree_.PositionOf(*handle));
  if (const auto moved = entries_.EraseHandle(*handle)) tree_.Rename(*moved, *handle);
  return true;
}

}  // namespace rung

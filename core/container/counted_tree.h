#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "core/container/slot_array.h"
#include "core/container/sort_key.h"
#include "core/container/string_table.h"
#include "core/container/tree_node.h"

namespace rung {

// A B+tree that orders the entries of a StringTable by (sort key, string) and counts them.
//
// The key is stored once, in the leaf. The tree keeps each entry's value set to the id of its leaf,
// and nodes know their parent, so from an entry to its key or its rank takes no comparison.
// Separators are bare keys and never refer to an entry. Not thread-safe.
class CountedTree {
 public:
  using LeafId = uint32_t;
  using Entries = StringTable<LeafId>;
  using Handle = Entries::Handle;

  // A row of a leaf. Any change to the tree invalidates it.
  struct Position {
    SortKey key() const { return leaf->key(row); }
    Handle handle() const { return leaf->handle(row); }

    TreeNode* leaf;
    int row;
  };

  CountedTree(int width, Entries& entries);
  CountedTree(const CountedTree&) = delete;
  CountedTree& operator=(const CountedTree&) = delete;
  ~CountedTree();

  int width() const { return width_; }
  size_t bytes() const;

  Position PositionOf(Handle handle) const;
  // `rank` must be below the number of entries.
  Position Select(size_t rank) const;
  // Where (key, member) is or would go, which may be one past the last row of a leaf.
  Position LowerBound(const SortKey& key, std::string_view member) const;
  static size_t RankOf(Position position);
  // The leaf after (step 1) or before (step -1) this one; null at the end.
  static TreeNode* NeighbourLeaf(TreeNode* leaf, int step);

  // Returns the entry's rank.
  size_t Insert(Handle handle, const SortKey& key);
  void Erase(Position position);
  // Follows an entry that the table has moved.
  void Rename(Handle from, Handle to);

  // For callers that overlap the cache misses of several lookups.
  TreeNode* root() const { return root_; }
  TreeNode* LeafOf(Handle handle) const { return Leaf(entries_.value(handle)); }

  // Checks every invariant, in O(n). For tests.
  absl::Status Validate() const;

 private:
  // Nodes stay below TreeNode::kCapacity and, but for the root and the last leaf, at or above
  // kSparse. Rebalancing fills none past kRoomy, so that it is not needed again at once.
  static constexpr int kSparse = 24;
  static constexpr int kRoomy = 54;

  TreeNode* Leaf(LeafId id) const { return reinterpret_cast<TreeNode*>(leaves_[id]); }
  // The end of the last leaf, if (key, member) goes after every entry.
  std::optional<Position> EndIfLast(const SortKey& key, std::string_view member) const;
  bool StartsBelow(TreeNode* node, int row, const SortKey& key, std::string_view member) const;

  void Relieve(TreeNode* full, bool appending);
  void Refill(TreeNode* sparse);
  void Repartition(TreeNode* left, TreeNode* right, int left_size);
  void Adopt(TreeNode* node, TreeNode::Rows rows);

  TreeNode* NewNode(int height);
  // The node must be out of the tree. Another leaf may move.
  void DeleteNode(TreeNode* node);

  const int width_;
  Entries& entries_;
  SlotArray<4> leaves_;  // By id.
  size_t inner_nodes_ = 0;
  TreeNode* root_;
};

}  // namespace rung

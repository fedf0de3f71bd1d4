#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "core/container/slot_array.h"
#include "core/container/sort_key.h"
#include "core/container/string_table.h"
#include "core/container/tree_node.h"

namespace rung {

// A B+tree that orders the entries of a StringTable by (sort key, string) and counts them.
//
// The key is stored once, in the leaf. The tree keeps each entry's value set to its leaf and slot,
// and nodes know their parent, so from an entry to its key or its rank takes no comparison.
// Separators are bare keys and never refer to an entry. Not thread-safe.
class CountedTree {
 public:
  // Where an entry's key is. Packed, so that entries need no padding.
  struct [[gnu::packed]] Address {
    uint32_t slot : 6;
    uint32_t leaf_id : 26;
  };
  using Entries = StringTable<Address>;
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

  SortKey KeyOf(Handle handle) const { return LeafOf(handle)->KeyInSlot(SlotOf(handle)); }
  Position PositionOf(Handle handle) const {
    TreeNode* leaf = LeafOf(handle);
    return {leaf, leaf->RowOfSlot(SlotOf(handle))};
  }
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
  // Call when the table has moved an entry to `handle`.
  void UpdateHandle(Handle handle) { LeafOf(handle)->cells[SlotOf(handle)] = handle; }

  // For callers that overlap the cache misses of several lookups.
  TreeNode* root() const { return root_; }
  TreeNode* LeafOf(Handle handle) const { return Leaf(entries_.value(handle).leaf_id); }
  int SlotOf(Handle handle) const { return entries_.value(handle).slot; }
  // Notes the leaf that a key starting with `word` will go to, to spare its search the descent.
  void HintLeaf(uint64_t word, const TreeNode* leaf) const;

  // Checks every invariant, in O(n). For tests.
  absl::Status Validate() const;

 private:
  // Nodes stay below TreeNode::kCapacity and, but for the root and the last leaf, at or above
  // kMinFill. A merge fills none past kMaxRefill, so that it is not needed again at once.
  static constexpr int kMinFill = 18;
  static constexpr int kMaxRefill = 42;

  TreeNode* Leaf(uint32_t id) const { return reinterpret_cast<TreeNode*>(leaves_[id]); }
  // The place just after the last insert, if that is where (key, member) goes.
  std::optional<Position> AfterLastInsert(const SortKey& key, std::string_view member) const;
  // The hinted leaf if it is sure to be the one for `word`, or else the root.
  TreeNode* StartOfSearch(uint64_t word) const;
  bool StartsBelow(TreeNode* node, int row, const SortKey& key, std::string_view member) const;

  void ShareOrSplit(TreeNode* full, bool appending);
  void ShiftRows(TreeNode* from, TreeNode* to, int rows);
  void BorrowOrMerge(TreeNode* sparse);
  void Repartition(TreeNode* left, TreeNode* right, int left_size);
  void Reparent(TreeNode* node, TreeNode::Rows rows);

  TreeNode* NewNode(int height);
  // The node must be out of the tree. Another leaf may move.
  void DeleteNode(TreeNode* node);

  const int width_;
  Entries& entries_;
  SlotArray leaves_;  // By id.
  size_t inner_nodes_ = 0;
  TreeNode* root_;
  // Hints only: later changes to the tree do not update them.
  mutable std::vector<uint32_t> leaf_hints_;  // By a hash of the word.
  uint32_t last_insert_leaf_ = 0;
  int last_insert_row_ = 0;
};

}  // namespace rung

#include "core/container/counted_tree.h"

#include <cstring>
#include <utility>

namespace rung {
namespace {

constexpr int kLeafHintBits = 7;

size_t LeafHintIndex(uint64_t word) { return word * 0x9e37'79b9'7f4a'7c15 >> (64 - kLeafHintBits); }

void DeleteInnerNodes(TreeNode* node) {
  for (int row = 0; node->height > 1 && row < node->size; ++row) DeleteInnerNodes(node->child(row));
  if (!node->leaf()) ::operator delete(node);
}

template <int kEntries>
void AddToAncestors(TreeNode* node) {
  for (; node->parent != nullptr; node = node->parent) {
    node->parent->AddEntries(node->row_in_parent, kEntries);
  }
}

// The first word of the key in this row or, past the end of a leaf, of the separator that follows.
uint64_t FirstWordFrom(TreeNode* node, int row) {
  for (; row == node->size; node = node->parent) {
    if (node->parent == nullptr) return UINT64_MAX;
    row = node->row_in_parent + 1;
  }
  return node->word(0, row);
}

// The nearest that can take a row and not be full itself; null if there is none within reach.
TreeNode* NearbySiblingWithRoom(TreeNode* full) {
  constexpr int kReach = 8;
  TreeNode* parent = full->parent;
  for (int distance = 1; distance <= kReach; ++distance) {
    TreeNode* emptiest = full;
    for (const int row : {full->row_in_parent - distance, full->row_in_parent + distance}) {
      if (row < 0 || row >= parent->size) continue;
      if (parent->child(row)->size < emptiest->size) emptiest = parent->child(row);
    }
    if (emptiest->size + 1 < full->size) return emptiest;
  }
  return nullptr;
}

// A node and its emptier sibling, in order.
struct Siblings {
  int size() const { return left->size + right->size; }

  TreeNode* left;
  TreeNode* right;
};

Siblings WithEmptierSibling(TreeNode* node) {
  TreeNode* parent = node->parent;
  const int row = node->row_in_parent;
  const bool left = row + 1 == parent->size ||
                    (row > 0 && parent->child(row - 1)->size < parent->child(row + 1)->size);
  return left ? Siblings{parent->child(row - 1), node} : Siblings{node, parent->child(row + 1)};
}

}  // namespace

CountedTree::CountedTree(int width, Entries& entries)
    : width_(width), entries_(entries), leaves_(TreeNode::Bytes(width, 0)), root_(NewNode(0)) {}

CountedTree::~CountedTree() { DeleteInnerNodes(root_); }

size_t CountedTree::bytes() const {
  return leaves_.bytes() + inner_nodes_ * TreeNode::Bytes(width_, 1);
}

CountedTree::Position CountedTree::Select(size_t rank) const {
  TreeNode* node = root_;
  while (!node->leaf()) {
    const auto is_before = [&](int row) { return node->EntriesBefore(row + 1) <= rank; };
    const int row = !is_before(0) ? 0 : TreeNode::FirstFailing({0, node->size}, is_before);
    rank -= node->EntriesBefore(row);
    node = node->child(row);
  }
  return {node, static_cast<int>(rank)};
}

CountedTree::Position CountedTree::LowerBound(const SortKey& key, std::string_view member) const {
  for (TreeNode* node = StartOfSearch(key[0]);;) {
    auto [row, end] = node->EqualRows(key);
    while (row < end) {
      const int middle = (row + end) / 2;
      StartsBelow(node, middle, key, member) ? row = middle + 1 : end = middle;
    }
    if (node->leaf()) return {node, row};
    const bool last_step = node->height == 1;
    node = node->child(row - 1);
    if (last_step) node->PrefetchColumn(0);
  }
}

void CountedTree::HintLeaf(uint64_t word, const TreeNode* leaf) const {
  if (leaf_hints_.empty()) leaf_hints_.resize(1 << kLeafHintBits);
  leaf_hints_[LeafHintIndex(word)] = leaf->id;
}

TreeNode* CountedTree::StartOfSearch(uint64_t word) const {
  if (leaf_hints_.empty()) return root_;
  // Taken once: a stale guess would cost every later search a cache miss.
  const uint32_t id = std::exchange(leaf_hints_[LeafHintIndex(word)], UINT32_MAX);
  if (id >= leaves_.size()) return root_;
  TreeNode* leaf = Leaf(id);
  const bool inside =
      leaf->size > 0 && leaf->word(0, 0) < word && word < leaf->word(0, leaf->size - 1);
  return inside ? leaf : root_;
}

// Settles a tie between `key` and a row's key by the first entry at or below that row.
bool CountedTree::StartsBelow(TreeNode* node, int row, const SortKey& key,
                              std::string_view member) const {
  if (member.empty()) return false;
  for (; !node->leaf(); row = 0) node = node->child(row);
  return node->key(row) == key && entries_.key(node->handle(row)) < member;
}

size_t CountedTree::RankOf(Position position) {
  size_t rank = position.row;
  for (const TreeNode* node = position.leaf; node->parent != nullptr; node = node->parent) {
    rank += node->parent->EntriesBefore(node->row_in_parent);
  }
  return rank;
}

TreeNode* CountedTree::NeighbourLeaf(TreeNode* leaf, int step) {
  for (TreeNode* node = leaf; node->parent != nullptr; node = node->parent) {
    const int row = node->row_in_parent + step;
    if (row < 0 || row == node->parent->size) continue;
    node = node->parent->child(row);
    while (!node->leaf()) node = node->child(step > 0 ? 0 : node->size - 1);
    return node;
  }
  return nullptr;
}

// Loads and timers mostly insert in order. Any other insert gives up at the first comparison.
std::optional<CountedTree::Position> CountedTree::AfterLastInsert(const SortKey& key,
                                                                  std::string_view member) const {
  if (last_insert_leaf_ >= leaves_.size()) return std::nullopt;
  TreeNode* leaf = Leaf(last_insert_leaf_);
  const int row = last_insert_row_;
  if (row >= leaf->size) return std::nullopt;
  const uint64_t low = leaf->word(0, row);
  if (key[0] - low >= FirstWordFrom(leaf, row + 1) - low) return std::nullopt;
  if (key[0] == low &&
      std::pair(key, member) < std::pair(leaf->key(row), entries_.key(leaf->handle(row)))) {
    return std::nullopt;
  }
  return Position{leaf, row + 1};
}

size_t CountedTree::Insert(Handle handle, const SortKey& key) {
  const std::string_view member = entries_.key(handle);
  const std::optional<Position> next = AfterLastInsert(key, member);
  const auto [leaf, row] = next ? *next : LowerBound(key, member);
  leaf->OpenRows(row, 1);
  leaf->handle(row) = handle;
  leaf->set_key(row, key);
  entries_.value(handle) = {leaf->slots[row], leaf->id};
  const size_t rank = RankOf({leaf, row});
  AddToAncestors<1>(leaf);
  Position landed{leaf, row};
  if (leaf->size == TreeNode::kCapacity) {
    ShareOrSplit(leaf, rank + 1 == entries_.size());
    landed = PositionOf(handle);
  }
  last_insert_leaf_ = landed.leaf->id;
  last_insert_row_ = landed.row;
  return rank;
}

void CountedTree::Erase(Position position) {
  position.leaf->CloseRows(position.row, 1);
  AddToAncestors<-1>(position.leaf);
  if (position.leaf->size < kMinFill) BorrowOrMerge(position.leaf);
}

// Sharing with a sibling before splitting keeps leaves about nine tenths full, not two thirds.
void CountedTree::ShareOrSplit(TreeNode* full, bool appending) {
  if (full == root_) {
    root_ = NewNode(full->height + 1);
    root_->size = 1;
    root_->set_key(0, {});
    root_->child(0) = full;
    Reparent(root_, {0, 1});
  } else if (TreeNode* roomy = appending ? nullptr : NearbySiblingWithRoom(full)) {
    return ShiftRows(full, roomy, (full->size - roomy->size) / 2);
  }
  TreeNode* parent = full->parent;
  const int row = full->row_in_parent + 1;
  parent->OpenRows(row, 1);
  parent->child(row) = NewNode(full->height);
  Reparent(parent, {row, parent->size});
  Repartition(full, parent->child(row), appending ? kMaxRefill : TreeNode::kCapacity / 2);
  if (parent->size == TreeNode::kCapacity) ShareOrSplit(parent, false);
}

// Each sibling in between passes rows on before it takes as many, so that none overflows.
void CountedTree::ShiftRows(TreeNode* from, TreeNode* to, int rows) {
  const bool leftwards = to->row_in_parent < from->row_in_parent;
  while (to != from) {
    TreeNode* next = to->parent->child(to->row_in_parent + (leftwards ? 1 : -1));
    leftwards ? Repartition(to, next, to->size + rows) : Repartition(next, to, next->size - rows);
    to = next;
  }
}

void CountedTree::BorrowOrMerge(TreeNode* sparse) {
  if (sparse == root_) {
    if (root_->leaf() || root_->size > 1) return;
    root_ = root_->child(0);
    root_->parent = nullptr;
    return DeleteNode(sparse);
  }
  const Siblings pair = WithEmptierSibling(sparse);
  if (pair.size() > kMaxRefill) return Repartition(pair.left, pair.right, pair.size() / 2);
  TreeNode* parent = sparse->parent;
  const int row = pair.right->row_in_parent;
  Repartition(pair.left, pair.right, pair.size());
  parent->CloseRows(row, 1);
  Reparent(parent, {row, parent->size});
  DeleteNode(pair.right);
  if (parent->size < kMinFill) BorrowOrMerge(parent);
}

// Moves rows between adjacent siblings until `left` has `left_size`.
void CountedTree::Repartition(TreeNode* left, TreeNode* right, int left_size) {
  const int old_size = left->size;
  if (left_size > old_size) {
    left->TakeRows(old_size, *right, 0, left_size - old_size);
    Reparent(left, {old_size, left_size});
  } else {
    right->TakeRows(0, *left, left_size, old_size - left_size);
  }
  // Children know their row, but entries only their slot.
  Reparent(right, {0, right->leaf() ? old_size - left_size : right->size});

  TreeNode* parent = left->parent;
  parent->Recount(left->row_in_parent);
  if (right->size > 0) parent->set_key(right->row_in_parent, right->key(0));
}

// Points the entries or children in these rows back at `node`, and counts what is below them.
void CountedTree::Reparent(TreeNode* node, TreeNode::Rows rows) {
  for (int row = rows.begin; row < rows.end; ++row) {
    if (node->leaf()) {
      entries_.value(node->handle(row)) = {node->slots[row], node->id};
    } else {
      node->child(row)->parent = node;
      node->child(row)->row_in_parent = row;
      node->Recount(row);
    }
  }
}

TreeNode* CountedTree::NewNode(int height) {
  if (height > 0) {
    ++inner_nodes_;
    return TreeNode::Place(::operator new(TreeNode::Bytes(width_, height)), width_, height);
  }
  TreeNode* leaf = TreeNode::Place(leaves_.Push(), width_, 0);
  leaf->id = leaves_.size() - 1;
  return leaf;
}

void CountedTree::DeleteNode(TreeNode* node) {
  if (!node->leaf()) {
    --inner_nodes_;
    return ::operator delete(node);
  }
  // The newest leaf moves into the hole, so that what is freed is whole pages and not scraps.
  if (const TreeNode* newest = Leaf(leaves_.size() - 1); newest != node) {
    const uint32_t id = node->id;
    std::memcpy(static_cast<void*>(node), newest, leaves_.slot_bytes());
    node->id = id;
    node->parent->child(node->row_in_parent) = node;
    Reparent(node, {0, node->size});
  }
  leaves_.Pop();
}

}  // namespace rung

#include <bitset>
#include <optional>
#include <tuple>

#include "core/base/status.h"
#include "core/container/counted_tree.h"

namespace rung {
namespace {

absl::Status Require(bool holds, const char* invariant) {
  return holds ? absl::OkStatus() : absl::InternalError(invariant);
}

// Visits the nodes in sort order, remembering what came before.
struct TreeAudit {
  absl::Status CheckNode(TreeNode* node) {
    const bool exempt =
        node->parent == nullptr || (node->leaf() && CountedTree::NeighbourLeaf(node, 1) == nullptr);
    RUNG_RETURN_IF_ERROR(Require(node->size < TreeNode::kCapacity, "a node is full"));
    RUNG_RETURN_IF_ERROR(Require(exempt || node->size >= least_rows, "a node is sparse"));
    std::bitset<TreeNode::kCapacity> slots;
    for (const uint8_t slot : node->slots) slots.set(slot);
    RUNG_RETURN_IF_ERROR(Require(slots.all(), "a slot is lost"));
    return node->leaf() ? CheckLeaf(node) : CheckInner(node);
  }

  absl::Status CheckInner(TreeNode* node) {
    ++inner_nodes;
    RUNG_RETURN_IF_ERROR(Require(node->size >= 2, "an inner node has one child"));
    const size_t before = seen;
    for (int row = 0; row < node->size; ++row) {
      TreeNode* child = node->child(row);
      RUNG_RETURN_IF_ERROR(Require(
          child->parent == node && child->row_in_parent == row && child->height + 1 == node->height,
          "a child has the wrong parent, row or height"));
      RUNG_RETURN_IF_ERROR(Require(floor <= node->key(row), "a separator is too low"));
      floor = node->key(row);
      RUNG_RETURN_IF_ERROR(CheckNode(child));
      RUNG_RETURN_IF_ERROR(
          Require(seen - before == node->EntriesBefore(row + 1), "a count is wrong"));
    }
    return absl::OkStatus();
  }

  absl::Status CheckLeaf(TreeNode* leaf) {
    ++leaves_seen;
    RUNG_RETURN_IF_ERROR(
        Require(leaf->id < leaves.size() && leaves[leaf->id] == static_cast<void*>(leaf),
                "a leaf has the wrong id"));
    for (int row = 0; row < leaf->size; ++row, ++seen) {
      const CountedTree::Handle handle = leaf->handle(row);
      const std::pair item(leaf->key(row), entries.key(handle));
      RUNG_RETURN_IF_ERROR(Require(floor <= item.first, "a key is below its separator"));
      RUNG_RETURN_IF_ERROR(Require(seen == 0 || previous < item, "entries are out of order"));
      const CountedTree::Address address = entries.value(handle);
      RUNG_RETURN_IF_ERROR(Require(address.leaf_id == leaf->id && address.slot == leaf->slots[row],
                                   "an entry has the wrong address"));
      RUNG_RETURN_IF_ERROR(
          Require(entries.FindHandle(item.second) == handle, "an entry is not in the index"));
      previous = item;
      floor = item.first;
    }
    return absl::OkStatus();
  }

  const CountedTree::Entries& entries;
  const SlotArray& leaves;
  int least_rows;
  SortKey floor;
  std::pair<SortKey, std::string_view> previous;
  size_t seen = 0;
  size_t leaves_seen = 0;
  size_t inner_nodes = 0;
};

}  // namespace

absl::Status CountedTree::Validate() const {
  TreeAudit audit{entries_, leaves_, kMinFill};
  RUNG_RETURN_IF_ERROR(audit.CheckNode(root_));
  RUNG_RETURN_IF_ERROR(Require(audit.seen == entries_.size(), "an entry is not in the tree"));
  return Require(audit.leaves_seen == leaves_.size() && audit.inner_nodes == inner_nodes_,
                 "a node is not in the tree");
}

}  // namespace rung

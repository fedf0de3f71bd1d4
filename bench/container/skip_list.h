#pragma once

#include <bit>
#include <cstdint>
#include <new>
#include <random>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>

namespace rung::bench {

// Redis's design for a large sorted set, as a baseline: a skip list whose links count the nodes
// they pass over, beside a chained hash map from member to node.
class SkipList {
 public:
  SkipList() = default;
  SkipList(const SkipList&) = delete;
  SkipList& operator=(const SkipList&) = delete;
  ~SkipList() {
    for (Node* node = head_; node != nullptr;) Delete(std::exchange(node, node->links()[0].next));
  }

  // Returns the member's rank, from 0.
  size_t Put(std::string_view member, double score) {
    const auto found = nodes_.find(member);
    Node* node = found == nodes_.end() ? New(member, RandomHeight()) : found->second;
    if (found == nodes_.end()) {
      nodes_.emplace(node->member, node);
    } else {
      Unlink(node);
    }
    node->score = score;
    return Link(node);
  }

  size_t Rank(std::string_view member) const { return PathTo(nodes_.at(member)).ranks[0]; }

 private:
  static constexpr int kMaxHeight = 16;

  struct Node;
  struct Hop {
    Node* next;
    size_t span;
  };
  struct Node {
    Hop* links() { return reinterpret_cast<Hop*>(this + 1); }

    std::string member;
    double score;
    int height;
  };
  // On each level, the last node before a target, and how many nodes there are up to that one.
  struct Path {
    Node* before[kMaxHeight];
    size_t ranks[kMaxHeight];
  };

  static Node* New(std::string_view member, int height) {
    Node* node = new (::operator new(sizeof(Node) + height * sizeof(Hop)))
        Node{std::string(member), 0, height};
    std::uninitialized_value_construct_n(node->links(), height);
    return node;
  }
  static void Delete(Node* node) {
    node->~Node();
    ::operator delete(node);
  }

  // One node in four reaches the next level.
  int RandomHeight() { return std::min(1 + std::countr_zero(random_()) / 2, kMaxHeight); }

  Path PathTo(const Node* target) const {
    Path path;
    Node* node = head_;
    size_t rank = 0;
    for (int level = kMaxHeight - 1; level >= 0; --level) {
      for (Node* next = node->links()[level].next;
           next != nullptr &&
           std::tie(next->score, next->member) < std::tie(target->score, target->member);
           next = node->links()[level].next) {
        rank += node->links()[level].span;
        node = next;
      }
      path.before[level] = node;
      path.ranks[level] = rank;
    }
    return path;
  }

  size_t Link(Node* node) {
    const Path path = PathTo(node);
    for (int level = 0; level < kMaxHeight; ++level) {
      Hop& hop = path.before[level]->links()[level];
      if (level < node->height) {
        const size_t passed = path.ranks[0] - path.ranks[level];
        node->links()[level] = {hop.next, hop.span - passed};
        hop = {node, passed};
      }
      ++hop.span;
    }
    return path.ranks[0];
  }

  void Unlink(Node* node) {
    const Path path = PathTo(node);
    for (int level = 0; level < kMaxHeight; ++level) {
      Hop& hop = path.before[level]->links()[level];
      if (level < node->height)
        hop = {node->links()[level].next, hop.span + node->links()[level].span};
      --hop.span;
    }
  }

  Node* head_ = New("", kMaxHeight);
  std::unordered_map<std::string_view, Node*> nodes_;
  std::mt19937_64 random_;
};

}  // namespace rung::bench

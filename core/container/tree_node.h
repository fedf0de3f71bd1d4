#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <new>
#include <numeric>

#include "core/container/prefetch.h"
#include "core/container/sort_key.h"

namespace rung {

// A node of the counted B+tree: a small table, stored column by column.
//
// A leaf's row is an entry's handle and its sort key. An inner node's row is the number of entries
// below a child, a key that separates that child from the one before, and the child. Each word of
// the key is a column of its own, so a search reads the later words only to settle a tie.
struct TreeNode {
  // With the header, this makes a leaf of one-word keys 768 bytes.
  static constexpr int kCapacity = 62;

  // Rows from `begin` up to, but not including, `end`.
  struct Rows {
    int begin;
    int end;
  };

  static size_t Bytes(int width, int height) {
    return sizeof(TreeNode) + (width + (height > 0 ? 1 : 0)) * kCapacity * sizeof(uint64_t);
  }
  // `memory` must have room for Bytes(width, height).
  static TreeNode* Place(void* memory, int width, int height) {
    auto* node = new (memory) TreeNode;
    node->width = width;
    node->height = height;
    return node;
  }

  bool leaf() const { return height == 0; }
  uint32_t& handle(int row) { return cells[row]; }
  uint32_t& count(int row) { return cells[row]; }
  uint64_t* column(int word) { return reinterpret_cast<uint64_t*>(this + 1) + word * kCapacity; }
  TreeNode*& child(int row) { return reinterpret_cast<TreeNode**>(column(width))[row]; }

  SortKey key(int row) {
    // Spelled out, so that each word is written once and the key can stay in registers.
    const auto word = [&](int index) { return index < width ? column(index)[row] : 0; };
    static_assert(SortKey::kMaxWidth == 5);
    return {word(0), word(1), word(2), word(3), word(4)};
  }
  void set_key(int row, const SortKey& key) {
    for (int word = 0; word < width; ++word) column(word)[row] = key[word];
  }

  // How many entries lie below the rows before `row`.
  uint32_t EntriesBefore(int row) const {
    return leaf() ? row : std::accumulate(cells, cells + row, uint32_t{0});
  }

  // The rows whose key equals `key`; if there are none, the empty range where they would be.
  // An inner node's first row separates nothing, and is left out.
  Rows EqualRows(const SortKey& key) {
    Rows rows{leaf() ? 0 : 1, size};
    for (int word = 0; word < width; ++word) {
      const uint64_t* words = column(word);
      const uint64_t wanted = key[word];
      rows.begin = FirstFailing(words, rows, [&](uint64_t word) { return word < wanted; });
      if (rows.begin == rows.end || words[rows.begin] != wanted) return {rows.begin, rows.begin};
      rows.end = FirstFailing(words, rows, [&](uint64_t word) { return word == wanted; });
    }
    return rows;
  }

  // Finds the block of eight rows, and then the row. Unlike the six steps of a binary search, the
  // comparisons of each round do not wait for one another, and none is a branch to mispredict.
  template <typename Test>
  static int FirstFailing(const uint64_t* words, Rows rows, Test test) {
    if (rows.begin == rows.end) return rows.end;
    const auto passes = [&](int row) { return test(words[std::min(row, rows.end - 1)]) ? 1 : 0; };
    int block = rows.begin;
    for (int i = 1; i < 8; ++i) block += 8 * passes(rows.begin + 8 * i - 1);
    int row = block;
    for (int i = 0; i < 7; ++i) row += passes(block + i);
    return std::min(row, rows.end);
  }

  // Copies `count` rows of `from`, which may be this node, to `to_row` on.
  void CopyRows(int to_row, TreeNode& from, int from_row, int count) {
    std::memmove(cells + to_row, from.cells + from_row, count * sizeof(uint32_t));
    for (int word = 0; word < width + (leaf() ? 0 : 1); ++word) {
      std::memmove(column(word) + to_row, from.column(word) + from_row, count * sizeof(uint64_t));
    }
  }
  void OpenRows(int row, int count) {
    CopyRows(row + count, *this, row, size - row);
    size += count;
  }
  void CloseRows(int row, int count) {
    size -= count;
    CopyRows(row, *this, row + count, size - row);
  }

  // Starts loading the header, the cells and the first columns, and reads nothing.
  void Prefetch(int columns) const {
    for (size_t offset = 0; offset < Bytes(columns, 0); offset += 64) {
      PrefetchLine(reinterpret_cast<const char*>(this) + offset);
    }
  }

  void PrefetchKeys(Rows rows) {
    for (int word = 0; word < width; ++word) {
      for (int row = rows.begin; row < rows.end - 1; row += 8) PrefetchLine(column(word) + row);
      PrefetchLine(column(word) + rows.end - 1);
    }
  }

  TreeNode* parent = nullptr;
  uint32_t id = 0;  // Leaves only: what their entries know them by.
  int row_in_parent = 0;
  int size = 0;
  uint8_t width;
  uint8_t height;
  uint32_t cells[kCapacity];
};

}  // namespace rung

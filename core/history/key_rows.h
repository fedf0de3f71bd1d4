// Picks one key out of the effects of a log or a backup, in two passes and with no keyspace.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "core/keyspace/effects.h"

namespace rung {

// Finds the value that has a name once all of the effects have been applied.
class KeyFinder {
 public:
  explicit KeyFinder(std::string key) : key_(std::move(key)) {}

  absl::Status Add(std::string_view effects);

  const std::string& key() const { return key_; }
  std::optional<ValueId> found() const { return holder_; }
  // Rises with each effect on a value that had the name at the time.
  uint64_t mentions() const { return mentions_; }
  // Whether the value got the name after its creation. Then not all of its effects were mentions.
  bool renamed() const { return renamed_; }

 private:
  std::string key_;
  std::optional<ValueId> holder_;
  uint64_t mentions_ = 0;
  bool renamed_ = false;
};

// Keeps the effects of one value from its creation on, which is what RestoreKey takes.
class KeyPicker {
 public:
  explicit KeyPicker(ValueId id) : id_(id) {}

  absl::Status Pick(std::string_view effects, std::string& out);

 private:
  ValueId id_;
  bool created_ = false;  // A checkpoint's slices show what came before.
};

}  // namespace rung

#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/keyspace/value.h"

namespace rung {

#ifdef NDEBUG
inline constexpr bool kChecksFootprints = false;
#else
inline constexpr bool kChecksFootprints = true;
#endif

// What one command has changed, which Execute compares with what the command declares. Only builds
// with assertions keep one. It points to values, so read it before the keyspace settles.
class Footprint {
 public:
  // Call before the change.
  void NoteChange(const Value& value) {
    if (value.staged() || (!sizes_.empty() && sizes_.back().value == &value)) return;
    keys.emplace(value.name());
    sizes_.push_back({&value, value.size()});
  }
  void NoteCreation(const Value& value) { created_.push_back(&value); }

  // Whether there is a new key, or a key has more members than before.
  bool Grew() const {
    return !std::ranges::all_of(created_, &Value::vacant) ||
           std::ranges::any_of(sizes_,
                               [](const Size& was) { return was.value->size() > was.size; });
  }

  absl::flat_hash_set<std::string> keys;
  bool checked_memory = false;  // Whether Keyspace::memory_is_short was asked.
  int time_work_depth = 0;      // No change is noted while this is above zero.

 private:
  struct Size {
    const Value* value;
    size_t size;
  };

  std::vector<Size> sizes_;
  std::vector<const Value*> created_;
};

}  // namespace rung

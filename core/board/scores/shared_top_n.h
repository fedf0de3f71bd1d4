// The top of a ranking is what games read most, and few scores change it. So its readers share one
// page, and one encoding of that page.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "core/board/scores/read_commands.h"

namespace rung {

// Thread-safe, since replies are encoded after the engine's lock is released.
class SharedPage {
 public:
  explicit SharedPage(EntryPage page) : page_(std::move(page)), reply_size_(ReplySize(page_)) {}

  const EntryPage& page() const { return page_; }
  size_t reply_size() const { return reply_size_; }
  // What `encode(page())` gave the first time that this was called.
  template <typename Encode>
  std::string_view Encoded(Encode encode) const {
    std::call_once(encoded_, [&] { bytes_ = encode(page_); });
    return bytes_;
  }

 private:
  const EntryPage page_;
  const size_t reply_size_;
  mutable std::once_flag encoded_;
  mutable std::string bytes_;
};

// Gives what TopN would. A first page that is read often is kept, and read again only once its key
// has changed.
struct SharedTopN : TopN {
  using Result = std::shared_ptr<const SharedPage>;

  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
};

}  // namespace rung

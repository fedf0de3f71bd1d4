#pragma once

#include <cstddef>

namespace rung::service::resp {

// Gives back the memory of a buffer that one large command or reply has left behind.
template <typename Buffer>
void Trim(Buffer& buffer) {
  constexpr size_t kKeptItems = 64 << 10;
  if (buffer.capacity() > kKeptItems && buffer.size() < buffer.capacity() / 4) {
    buffer.shrink_to_fit();
  }
}

}  // namespace rung::service::resp

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace rung::service {

// Serves a few pages of text over HTTP, on a thread of its own. A connection gets one page and is
// closed. Connections that send nothing take no thread, and make way for new ones.
class PageServer {
 public:
  // By path, the function that writes the page.
  using Pages = std::map<std::string, std::function<std::string()>>;

  static absl::StatusOr<std::unique_ptr<PageServer>> Start(const std::string& address, Pages pages);
  virtual ~PageServer() = default;
};

}  // namespace rung::service

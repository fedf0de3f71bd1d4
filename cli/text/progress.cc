#include "cli/text/progress.h"

#include <unistd.h>

#include <iostream>

#include "absl/strings/str_format.h"
#include "cli/text/unicode.h"
#include "cli/text/values.h"

namespace rung::cli {
namespace {

constexpr std::chrono::milliseconds kTerminalInterval{100};
constexpr std::chrono::milliseconds kLogInterval{5000};
constexpr std::string_view kEraseLine = "\r\x1b[K";

}  // namespace

Progress::Progress(std::string activity, std::string unit, int64_t total)
    : activity_(std::move(activity)),
      unit_(std::move(unit)),
      total_(total),
      on_terminal_(isatty(STDERR_FILENO) == 1) {
  if (!on_terminal_) last_shown_ = std::chrono::steady_clock::now();
}

void Progress::Advance(int64_t amount) {
  done_ += amount;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_shown_ < (on_terminal_ ? kTerminalInterval : kLogInterval)) return;
  last_shown_ = now;
  Clear();
  std::cerr << Printable(Line()) << (on_terminal_ ? "" : "\n");
  drawn_ = on_terminal_;
}

void Progress::Clear() {
  if (drawn_) std::cerr << kEraseLine;
  drawn_ = false;
}

std::string Progress::Line() const {
  const bool bytes = unit_ == "bytes";
  const auto format = [&](int64_t n) { return bytes ? FormatBytes(n) : FormatCount(n); };
  std::string line = absl::StrFormat("%s: %s", activity_, format(done_));
  if (total_ > 0) line += " of " + format(total_);
  if (!bytes) line += " " + unit_;
  if (total_ > 0) absl::StrAppendFormat(&line, " (%d%%)", 100 * done_ / total_);
  return line;
}

}  // namespace rung::cli

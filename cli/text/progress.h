// Shows on standard error how far a long job has come.
//
// On a terminal it is one line, redrawn in place and erased at the end. In a log it is a line every
// few seconds, so a quick job says nothing.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace rung::cli {

class Progress {
 public:
  // ("Importing", "rows", 4000) shows "Importing: 1,000 of 4,000 rows (25%)". A total of 0 means
  // that it is not known. The unit "bytes" is shown as KiB, MiB and so on.
  Progress(std::string activity, std::string unit, int64_t total = 0);
  ~Progress() { Clear(); }

  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void Advance(int64_t amount);

  // Erases the line, to make way for other output. The next Advance may draw it again.
  void Clear();

 private:
  std::string Line() const;

  const std::string activity_;
  const std::string unit_;
  const int64_t total_;
  const bool on_terminal_;
  int64_t done_ = 0;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point last_shown_;
};

}  // namespace rung::cli

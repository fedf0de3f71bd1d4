// The server's log: one line for each event on standard error, as text or as JSON. Whatever bytes a
// message or a field holds, it stays on its line and inside its quotes. Thread-safe.
#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <variant>

#include "storage/mutex.h"

namespace rung::service {

enum class LogFormat { kText, kJson };
enum class LogLevel { kDebug, kInfo, kWarn, kError };

struct LogField {
  std::string_view name;
  std::variant<std::string_view, int64_t> value;
};
using LogFields = std::initializer_list<LogField>;

void SetUpLogging(LogFormat format, LogLevel least);

void Log(LogLevel level, std::string_view message, LogFields fields = {});

// For a warning that clients can cause at will: a few lines a second, and the rest are dropped.
class ThrottledLog {
 public:
  void Warn(std::string_view message, LogFields fields = {});

 private:
  Mutex mutex_;
  std::chrono::steady_clock::time_point period_end_ ABSL_GUARDED_BY(mutex_);
  int lines_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace rung::service

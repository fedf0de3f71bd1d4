#include "service/log/logging.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <span>

#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "core/base/json.h"

namespace rung::service {
namespace {

constexpr int kThrottledLinesPerSecond = 5;

// spdlog has no fields. It formats on the calling thread, so they can reach the formatter this way.
thread_local std::span<const LogField> fields_of_line;

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  using enum spdlog::level::level_enum;
  return std::array{debug, info, warn, err}[static_cast<int>(level)];
}

std::string Literal(std::string_view text) { return JsonString(text); }
std::string Literal(int64_t number) { return std::to_string(number); }

class LineFormatter final : public spdlog::formatter {
 public:
  explicit LineFormatter(LogFormat format) : format_(format) {}

  void format(const spdlog::details::log_msg& event, spdlog::memory_buf_t& out) override {
    const bool json = format_ == LogFormat::kJson;
    const std::string time =
        absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromChrono(event.time), absl::UTCTimeZone());
    const std::string_view level = spdlog::level::to_string_view(event.level).data();
    const std::string_view message(event.payload.data(), event.payload.size());
    std::string line = json ? absl::StrFormat(R"({"time":"%s","level":"%s","message":%s)", time,
                                              level, Literal(message))
                            : absl::StrFormat("%s %s: %s", time, level, JsonEscape(message, ""));
    for (const LogField& field : fields_of_line) {
      const std::string value = std::visit([](auto held) { return Literal(held); }, field.value);
      line += json ? absl::StrFormat(R"(,"%s":%s)", field.name, value)
                   : absl::StrFormat(" %s=%s", field.name, value);
    }
    line += json ? "}\n" : "\n";
    out.append(line.data(), line.data() + line.size());
  }

  std::unique_ptr<formatter> clone() const override {
    return std::make_unique<LineFormatter>(format_);
  }

 private:
  LogFormat format_;
};

}  // namespace

void SetUpLogging(LogFormat format, LogLevel least) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("rungd"));
  spdlog::set_formatter(std::make_unique<LineFormatter>(format));
  spdlog::set_level(ToSpdlog(least));
}

void Log(LogLevel level, std::string_view message, LogFields fields) {
  fields_of_line = {fields.begin(), fields.size()};
  spdlog::log(ToSpdlog(level), "{}", message);
  fields_of_line = {};
}

void ThrottledLog::Warn(std::string_view message, LogFields fields) {
  const MutexLock lock(mutex_);
  if (const auto now = std::chrono::steady_clock::now(); now >= period_end_) {
    period_end_ = now + std::chrono::seconds(1);
    lines_ = 0;
  }
  if (++lines_ <= kThrottledLinesPerSecond) Log(LogLevel::kWarn, message, fields);
}

}  // namespace rung::service

#include "core/queue/attributes/task_history.h"

#include <algorithm>
#include <utility>

#include "core/base/bytes.h"
#include "core/queue/policy/limits.h"

namespace rung {
namespace {

// What a Cord holds without allocating, after the form.
constexpr size_t kShortErrorBytes = 14;

// Cuts between characters.
void Clip(std::string& text, size_t most) {
  size_t size = std::min(text.size(), most);
  while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
  text.resize(size);
}

}  // namespace

TaskHistory::TaskHistory(Form form, std::string_view rest) {
  ByteWriter out;
  out.Byte(form).Raw(rest);
  packed_ = absl::Cord(absl::string_view(out.view().data(), out.view().size()));
}

TaskHistory::TaskHistory(const Contents& contents) {
  ByteWriter out;
  out.Bytes(contents.worker);
  for (const auto& [attempt, time, error, worker] : contents.failures) {
    out.Varint(attempt).Varint(time.time_since_epoch().count()).Bytes(error).Bytes(worker);
  }
  *this = TaskHistory(kFull, out.view());
}

TaskHistory TaskHistory::OfWorker(std::string_view worker) {
  return worker.empty() ? TaskHistory() : TaskHistory(kWorker, worker);
}

TaskHistory TaskHistory::OfError(std::string_view error) {
  return error.empty() ? TaskHistory() : TaskHistory(kBareError, error);
}

std::vector<FailedAttempt> TaskHistory::failures() const {
  return form() == kWorker ? std::vector<FailedAttempt>() : Unpack().failures;
}

std::optional<std::string> TaskHistory::bare_error() const {
  return form() == kBareError ? std::optional(Encode().substr(1)) : std::nullopt;
}

void TaskHistory::SetWorker(const TaskHistory& worker) {
  if (form() == kWorker) {
    *this = worker;
  } else if (form() == kFull || !worker.empty()) {
    *this = TaskHistory({worker.worker(), failures()});
  }
}

void TaskHistory::AddFailure(FailedAttempt failure) {
  Contents contents = Unpack();
  std::vector<FailedAttempt>& failures = contents.failures;
  if (failures.size() >= kMostFailures) failures.erase(failures.begin() + 1);
  Clip(failure.error, kMaxTaskErrorBytes);
  failures.push_back(std::move(failure));
  *this = TaskHistory(contents);
}

void TaskHistory::OverwriteFailure(FailedAttempt failure) {
  Contents contents = Unpack();
  const FailedAttempt latest = form() == kWorker ? FailedAttempt() : contents.failures.back();
  Clip(failure.error, std::max(kShortErrorBytes, latest.error.size()));
  if (form() == kFull) {
    if (failure.worker.size() > latest.worker.size()) failure.worker.clear();
    contents.failures.back() = std::move(failure);
    *this = TaskHistory(contents);
  } else {
    *this = OfError(failure.error);
  }
}

std::optional<TaskHistory> TaskHistory::Decode(std::string_view bytes) {
  if (bytes.empty() || !Parse(bytes)) return std::nullopt;
  return TaskHistory(static_cast<Form>(bytes.front()), bytes.substr(1));
}

std::optional<TaskHistory::Contents> TaskHistory::Parse(std::string_view packed) {
  ByteReader in(packed);
  const uint8_t form = in.Byte();
  if (form == kWorker) return Contents{.worker = std::string(in.Rest())};
  if (form == kBareError) return Contents{.failures = {{.error = std::string(in.Rest())}}};
  Contents contents{.worker = std::string(in.Bytes())};
  do {
    contents.failures.push_back({static_cast<int32_t>(in.Varint()), WallTime(Duration(in.Varint())),
                                 std::string(in.Bytes()), std::string(in.Bytes())});
  } while (!in.empty());
  return form == kFull && in.ok() ? std::optional(std::move(contents)) : std::nullopt;
}

}  // namespace rung

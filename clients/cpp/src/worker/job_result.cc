#include <google/protobuf/util/time_util.h>
#include <utf8cpp/utf8.h>

#include <iterator>
#include <utility>

#include "rung/worker.h"

namespace rung {
namespace {

// The server keeps no more.
constexpr size_t kLongestErrorBytes = 1024;

v1::NackRequest NackWith(std::string_view error) {
  error = error.substr(0, kLongestErrorBytes);
  v1::NackRequest nack;
  utf8::replace_invalid(error.begin(), error.end(), std::back_inserter(*nack.mutable_error()));
  return nack;
}

}  // namespace

JobResult::JobResult(const absl::Status& status) : from_status_(true) {
  if (status.ok()) return;
  report_ = NackWith(status.message().empty() ? absl::StatusCodeToString(status.code())
                                              : std::string(status.message()));
}

JobResult JobResult::Finish() { return JobResult(Report(v1::AckRequest())); }

JobResult JobResult::Finish(v1::CompleteRequest outcome) {
  return JobResult(Report(std::move(outcome)));
}

JobResult JobResult::Snooze(std::chrono::milliseconds delay) {
  v1::NackRequest nack;
  nack.set_release(true);
  *nack.mutable_delay() = google::protobuf::util::TimeUtil::MillisecondsToDuration(delay.count());
  return JobResult(Report(std::move(nack)));
}

JobResult JobResult::Release(std::string_view error) {
  v1::NackRequest nack = NackWith(error);
  nack.set_release(true);
  return JobResult(Report(std::move(nack)));
}

JobResult JobResult::GiveUp(std::string_view error) {
  v1::NackRequest nack = NackWith(error);
  nack.set_give_up(true);
  return JobResult(Report(std::move(nack)));
}

}  // namespace rung

#include "cli/frame/connection.h"

#include <google/protobuf/util/time_util.h>

#include <chrono>
#include <string>

#include "absl/strings/str_format.h"
#include "cli/text/values.h"

namespace rung::cli {
namespace {

using google::protobuf::util::TimeUtil;

ClientOptions WithoutRetries(ClientOptions options, const google::protobuf::Duration& timeout) {
  options.timeout = std::chrono::milliseconds(TimeUtil::DurationToMilliseconds(timeout));
  options.retry = false;
  return options;
}

}  // namespace

Connection::Connection(ClientOptions options, const google::protobuf::Duration& timeout)
    : options_(WithoutRetries(std::move(options), timeout)), client_(options_) {}

Failure Connection::Explain(const absl::Status& error) const {
  const std::string& server = options_.addresses.front();
  const std::string message(error.message());
  switch (error.code()) {
    case absl::StatusCode::kNotFound:
      return Failure(message, ExitCode::kNotFound);
    case absl::StatusCode::kUnavailable:
      if (!ErrorReason(error).empty()) {  // These are the server's own words.
        return Failure(message, ExitCode::kUnavailable);
      }
      return Failure(
          absl::StrFormat(
              "no server is ready at %s. Start rungd, or give its address with --server or "
              "RUNG_SERVER; %s. (%s)",
              server,
              options_.tls
                  ? "check that it serves TLS, and --tls-ca, --tls-server-name and --tls-cert"
                  : "if it serves TLS, give --tls or --tls-ca",
              message),
          ExitCode::kUnavailable);
    case absl::StatusCode::kDeadlineExceeded:
      return Failure(absl::StrFormat(
                         "%s did not answer within %s%s. Allow longer with --timeout.", server,
                         FormatDuration(TimeUtil::MillisecondsToDuration(options_.timeout.count())),
                         InDoubt(error) ? "; a write may still have been applied" : ""),
                     ExitCode::kUnavailable);
    case absl::StatusCode::kUnauthenticated:
      return Failure(absl::StrFormat(
          "%s. Give a token's secret in RUNG_TOKEN, or in a file named with --token-file.",
          options_.token.empty() ? "this server needs a token" : message));
    case absl::StatusCode::kUnimplemented:
      return Failure(absl::StrFormat(
          "%s does not know this call. Check that it is a rungd as new as this rung (%s).", server,
          RUNG_VERSION));
    default:
      return Failure(message,
                     ErrorReason(error) == "BUSY" ? ExitCode::kUnavailable : ExitCode::kFailed);
  }
}

}  // namespace rung::cli

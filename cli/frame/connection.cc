#include "cli/frame/connection.h"

#include <google/protobuf/util/time_util.h>
#include <grpcpp/support/channel_arguments.h>

#include <chrono>

#include "absl/strings/str_format.h"
#include "cli/text/failure.h"
#include "cli/text/values.h"
#include "rung/v1/error.pb.h"

namespace rung::cli {
namespace {

// One of those in error.proto, or empty.
std::string ReasonSent(const grpc::Status& status) {
  v1::StatusDetails details;
  v1::ErrorInfo info;
  if (!details.ParseFromString(status.error_details()) || details.details().empty()) return "";
  return info.ParseFromString(details.details(0).value()) ? info.reason() : "";
}

}  // namespace
namespace {

std::shared_ptr<grpc::Channel> OpenChannel(const Connection::Options& options) {
  grpc::ChannelArguments arguments;
  // Pings let a quiet stream notice that the server's machine is gone.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 20'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // A worker should be back soon after an outage; gRPC would wait for up to two minutes.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 200);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  return options.credentials.OpenChannel(options.server, arguments);
}

const char* TlsAdvice(const Credentials& credentials) {
  return credentials.tls()
             ? "; check that it serves TLS, and --tls-ca, --tls-server-name and --tls-cert"
             : "; if it serves TLS, give --tls or --tls-ca";
}

}  // namespace

Connection::Connection(Options options)
    : options_(std::move(options)), channel_(OpenChannel(options_)) {}

std::unique_ptr<grpc::ClientContext> Connection::StreamContext() const {
  auto context = std::make_unique<grpc::ClientContext>();
  options_.credentials.Sign(*context);
  if (options_.replica_reads) context->AddMetadata("rung-read", "replica");
  return context;
}

std::unique_ptr<grpc::ClientContext> Connection::UnaryContext(
    const google::protobuf::Duration& wait) const {
  const std::chrono::milliseconds allowed(
      google::protobuf::util::TimeUtil::DurationToMilliseconds(options_.timeout + wait));
  auto context = StreamContext();
  context->set_deadline(std::chrono::system_clock::now() + allowed);
  return context;
}

void Connection::Check(const grpc::Status& status) const {
  switch (status.error_code()) {
    case grpc::StatusCode::OK:
      return;
    case grpc::StatusCode::NOT_FOUND:
      throw Failure(status.error_message(), ExitCode::kNotFound);
    case grpc::StatusCode::UNAVAILABLE:
      if (!ReasonSent(status).empty()) {  // These are the server's own words.
        throw Failure(status.error_message(), ExitCode::kUnavailable);
      }
      throw Failure(
          absl::StrFormat("no server is ready at %s. Start rungd, or give its address "
                          "with --server or RUNG_SERVER%s. (%s)",
                          options_.server, TlsAdvice(options_.credentials), status.error_message()),
          ExitCode::kUnavailable);
    case grpc::StatusCode::DEADLINE_EXCEEDED:
      throw Failure(absl::StrFormat("%s did not answer within %s; a write may still have been "
                                    "applied. Allow longer with --timeout.",
                                    options_.server, FormatDuration(options_.timeout)),
                    ExitCode::kUnavailable);
    case grpc::StatusCode::UNAUTHENTICATED:
      throw Failure(absl::StrFormat(
          "%s. Give a token's secret in RUNG_TOKEN, or in a file named with --token-file.",
          options_.credentials.token().empty() ? "this server needs a token"
                                               : status.error_message()));
    case grpc::StatusCode::UNIMPLEMENTED:
      throw Failure(absl::StrFormat(
          "%s does not know this call. Check that it is a rungd as new as this rung (%s).",
          options_.server, RUNG_VERSION));
    default:
      throw Failure(status.error_message(),
                    ReasonSent(status) == "BUSY" ? ExitCode::kUnavailable : ExitCode::kFailed);
  }
}

}  // namespace rung::cli

#include "service/calls/forwarder.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <functional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "core/base/reason.h"
#include "service/calls/grpc_status.h"
#include "service/calls/route.h"

namespace rung::service {
namespace {

constexpr char kReadHeader[] = "rung-read";
// Given once for each hop. The second is for a node that did not know who leads; with more, nodes
// that disagree could pass a call round.
constexpr char kForwardedHeader[] = "rung-forwarded";
constexpr size_t kMostHops = 2;
constexpr char kWaitedHeader[] = "rung-waited-us";

// How long a call is held for want of a node to answer it. A handover takes far less. With no
// database no leader is on its way, so there is time only to connect to a node that has one.
constexpr Duration kLongestHold = std::chrono::seconds(2);
constexpr Duration kLongestHoldWithNoDatabase = std::chrono::milliseconds(500);
constexpr Duration kShortestRetryDelay = std::chrono::milliseconds(1);

// A leader that hands over has answered its calls, so one sweep gives those answers time to arrive.
constexpr int kSweepsToAbandon = 2;

std::shared_ptr<grpc::Channel> OpenPeerChannel(const std::string& node, const TlsIdentity* tls,
                                               const std::string& peer_name) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 500);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500);
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 3'000);  // How long connecting may take.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 5'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 5'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetMaxReceiveMessageSize(2 * kMaxRequestBytes);
  std::shared_ptr<grpc::ChannelCredentials> credentials = grpc::InsecureChannelCredentials();
  if (tls != nullptr) {
    credentials = grpc::SslCredentials({tls->pem().peer_ca, tls->pem().key, tls->pem().chain});
    if (!peer_name.empty()) arguments.SetSslTargetNameOverride(peer_name);
  }
  return grpc::CreateCustomChannel("dns:///" + node, credentials, arguments);
}

}  // namespace

absl::StatusOr<Authority> NeedsOf(const CallContext& call, const Method& method) {
  const std::string_view read = call.Header(kReadHeader).value_or("leader");
  if (read == "replica") return method.needs;
  if (read == "leader")
    return method.needs == Authority::kReplica ? Authority::kLeader : method.needs;
  return absl::InvalidArgumentError("the header rung-read must be `leader` or `replica`");
}

Duration WaitedElsewhere(const CallContext& call) {
  const std::string_view text = call.Header(kWaitedHeader).value_or("");
  uint64_t micros = 0;
  std::from_chars(text.begin(), text.end(), micros);
  // Clamped, so that arithmetic in nanoseconds cannot overflow.
  return Duration(std::min<uint64_t>(micros, INT64_MAX / 4000));
}

Forwarder::Hop::Hop(Forwarder& forwarder, const Call& call, const Link& link)
    : stub(link.channel),
      path(PathOf(call.method)),
      forwarder_(forwarder),
      node_(link.node),
      needs_(call.needs),
      open_ended_(call.open_ended) {
  context.set_deadline(call.context.deadline());
  if (const std::optional<std::string_view> token = call.context.Header("authorization")) {
    // gRPC aborts on other bytes. A valid token has them only as the white space around it.
    std::string printable(*token);
    std::ranges::replace_if(printable, std::not_fn(absl::ascii_isprint), ' ');
    context.AddMetadata("authorization", printable);
  }
  // gRPC can send only a header that is printable.
  if (const std::optional<std::string_view> trace = call.context.Header(kTraceHeader);
      trace && std::ranges::all_of(*trace, absl::ascii_isprint)) {
    context.AddMetadata(kTraceHeader, std::string(*trace));
  }
  if (call.needs == Authority::kReplica) context.AddMetadata(kReadHeader, "replica");
  if (call.open_ended) context.AddMetadata(kWaitedHeader, std::to_string(call.waited.count()));
  for (size_t hop = 0; hop <= call.context.CountHeader(kForwardedHeader); ++hop) {
    context.AddMetadata(kForwardedHeader, "1");
  }
  forwarder_.hops_.insert(this);
}

absl::Status Forwarder::Hop::Outcome(const grpc::Status& status) const {
  absl::Status outcome = FromGrpc(status);
  // A node's own Unavailable has a reason; gRPC's, for a connection that broke, has none.
  const bool broke = absl::IsUnavailable(outcome) && !ReasonOf(outcome);
  if (!broke && !absl::IsCancelled(outcome)) return outcome;
  outcome = ErrorFor(
      Reason::kInDoubt,
      absl::StrFormat("the call was forwarded to %s, which did not answer (%s). A write may or may "
                      "not have been applied; send it again with the same request_id",
                      node_, broke ? status.error_message() : "it or this node is leaving"));
  // The other causes of a cancellation are the client, and this node's own shutdown.
  if (broke || sweeps_astray_ >= kSweepsToAbandon) forwarder_.CountFailure(outcome);
  return outcome;
}

absl::StatusOr<std::unique_ptr<Forwarder::Hop>> Forwarder::Open(const Call& call) {
  const std::vector<std::string> nodes = NodesFor(call.needs);
  if (nodes.empty() || !MayForward(call)) return leaving() ? ShuttingDown() : NotLeader();
  Link& link = call.open_ended ? open_ended_link_ : brief_link_;
  ChooseNode(link, nodes);
  if (link.channel->GetState(/*try_to_connect=*/true) != GRPC_CHANNEL_READY) {
    return ErrorFor(Reason::kNotLeader,
                    absl::StrFormat("cannot connect to %s to forward the call; try again, and if "
                                    "this lasts, check that node's --advertise and certificate",
                                    link.node));
  }
  ++cluster_.forwarded_calls;
  return std::unique_ptr<Hop>(new Hop(*this, call, link));
}

std::optional<Duration> Forwarder::RetryDelay(const Call& call, const absl::Status& refusal) {
  if (!MayHold(call)) return std::nullopt;
  const ClusterView::State state = cluster_.state();
  const auto held = std::chrono::ceil<Duration>(std::chrono::steady_clock::now() - call.held_since);
  const Duration delay = std::max(kShortestRetryDelay, held / 4);
  // Within the deadline, so that the client learns that nothing ran.
  if (held + delay < (state.database_reachable ? kLongestHold : kLongestHoldWithNoDatabase) &&
      std::chrono::system_clock::now() + 2 * delay < call.context.deadline()) {
    return delay;
  }
  if (!state.leader.empty()) CountFailure(refusal);
  return std::nullopt;
}

bool Forwarder::ClientSentAway(const CallContext& call) const {
  return departure_ == Departure::kClientsSentAway && call.CountHeader(kForwardedHeader) == 0;
}

void Forwarder::Sweep() {
  const std::vector<std::string> leaders = NodesFor(Authority::kLeader);
  const std::vector<std::string> replicas = NodesFor(Authority::kReplica);
  for (Hop* hop : hops_) {
    const std::vector<std::string>& right = hop->needs_ == Authority::kLeader ? leaders : replicas;
    hop->sweeps_astray_ = std::ranges::count(right, hop->node_) > 0 ? 0 : hop->sweeps_astray_ + 1;
    if (hop->sweeps_astray_ == kSweepsToAbandon) hop->context.TryCancel();
  }
}

void Forwarder::EndWaits() {
  for (Hop* hop : hops_) {
    if (hop->open_ended_) hop->context.TryCancel();
  }
}

// A node that is leaving passes on only what will soon end, and only for its own clients. Another
// node does better to find the next leader for itself.
bool Forwarder::MayForward(const Call& call) const {
  const size_t hops = call.context.CountHeader(kForwardedHeader);
  return leaving() ? hops == 0 && !call.open_ended : hops < kMostHops;
}

// A client that was refused before it had been sent away would spend its retries on this node.
bool Forwarder::MayHold(const Call& call) const {
  return MayForward(call) ||
         (departure_ == Departure::kLeaving && call.context.CountHeader(kForwardedHeader) == 0);
}

std::vector<std::string> Forwarder::NodesFor(Authority needs) const {
  std::vector<std::string> nodes = cluster_.NodesFor(needs);
  if (!leaving()) return nodes;
  // This node no longer follows the log, so it will not hear of the next leader. Any other will.
  const ClusterView::State state = cluster_.state();
  for (const storage::NodeReport& node : state.others) {
    if (std::ranges::count(nodes, node.address) == 0) nodes.push_back(node.address);
  }
  return nodes;
}

void Forwarder::CountFailure(const absl::Status& failure) {
  ++cluster_.forward_failures;
  log_.Warn("a forwarded call failed", {{"error", std::string(failure.message())}});
}

// A link stays with its node until connecting to that fails, and then moves to the next.
void Forwarder::ChooseNode(Link& link, const std::vector<std::string>& nodes) const {
  auto node = std::ranges::find(nodes, link.node);
  if (node != nodes.end() && link.channel->GetState(false) == GRPC_CHANNEL_TRANSIENT_FAILURE)
    ++node;
  if (node == nodes.end()) node = nodes.begin();
  const std::shared_ptr<const TlsIdentity> tls = access_.tls();
  if (link.node == *node && link.tls == tls) return;
  link = {*node, tls, OpenPeerChannel(*node, tls.get(), access_.peer_name())};
}

}  // namespace rung::service

#include "rung/channel.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/support/channel_arguments.h>

#include "clients/cpp/src/address.h"

namespace rung {

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address,
                                           const ClientOptions& options) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetMaxReceiveMessageSize(-1);
  // gRPC's own retries would hide whether a request was sent.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // Pings find a silent connection within the default timeout; the server allows one in 4 s. A
  // client that does not retry gains nothing by giving up on a slow server that early.
  const int silence_ms = options.retry ? 4'500 : 20'000;
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, silence_ms);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, silence_ms);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // Despite its name, this is how long an attempt to connect may take.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, silence_ms);
  // After an outage, gRPC would wait two minutes to connect, and half of one to look up a name.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1'000);
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1'000);
  if (options.replica) arguments.SetLoadBalancingPolicyName("round_robin");
  // gRPC would hand even a loopback address to the proxy in http_proxy, https_proxy or grpc_proxy.
  if (client_internal::IsLoopback(address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);

  if (!options.tls) {
    return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
  }
  const TlsOptions& tls = *options.tls;
  if (!tls.server_name.empty()) arguments.SetSslTargetNameOverride(tls.server_name);
  return grpc::CreateCustomChannel(
      address, grpc::SslCredentials({tls.ca, tls.key, tls.certificate}), arguments);
}

void AddHeaders(grpc::ClientContext& call, const ClientOptions& options) {
  if (!options.token.empty()) call.AddMetadata("authorization", "Bearer " + options.token);
  if (options.replica) call.AddMetadata("rung-read", "replica");
}

}  // namespace rung

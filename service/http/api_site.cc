#include "service/http/api_site.h"

#include <charconv>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "service/http/connect_calls.h"
#include "service/http/console_pages.h"
#include "service/http/origin_policy.h"

namespace rung::service::http {
namespace {

// Longer than any wait, and short enough for the clocks.
constexpr std::chrono::milliseconds kLongestTimeout(9'999'999'999);

// A page can send none of these to another site without a preflight, which this one never allows.
std::optional<Format> FormatOf(const HttpRequest& request, const Method& method) {
  const std::string_view header = request.Header("content-type").value_or("");
  absl::string_view type(header.data(), header.size());
  type = absl::StripTrailingAsciiWhitespace(type.substr(0, type.find(';')));
  const absl::string_view family = method.open ? "application/connect+" : "application/";
  if (!absl::StartsWithIgnoreCase(type, family)) return std::nullopt;
  type.remove_prefix(family.size());
  if (absl::EqualsIgnoreCase(type, "proto")) return Format::kProto;
  if (absl::EqualsIgnoreCase(type, "json")) return Format::kJson;
  return std::nullopt;
}

Refusal WrongContentType(const Method& method) {
  const char* family = method.open ? "application/connect+" : "application/";
  return {"415 Unsupported Media Type",
          absl::InvalidArgumentError(
              absl::StrFormat("send %s with the header `Content-Type: %sjson`, or `%sproto`",
                              method.descriptor->name(), family, family))};
}

absl::Status ReadConnectHeaders(HttpRequest& request) {
  if (request.Header("connect-protocol-version").value_or("1") != "1") {
    return absl::InvalidArgumentError("Connect-Protocol-Version must be 1");
  }
  for (const std::string_view header : {"content-encoding", "connect-content-encoding"}) {
    if (request.Header(header).value_or("identity") != "identity") {
      return absl::UnimplementedError(
          "send the request uncompressed; the one encoding is identity");
    }
  }
  if (const std::optional<std::string_view> text = request.Header("connect-timeout-ms")) {
    int64_t count = -1;
    const bool whole = std::from_chars(text->begin(), text->end(), count).ptr == text->end();
    const std::chrono::milliseconds timeout(count);
    if (!whole || count < 0 || timeout > kLongestTimeout) {
      return absl::InvalidArgumentError("Connect-Timeout-Ms must be a number of up to ten digits");
    }
    request.expires = std::chrono::system_clock::now() + timeout;
  }
  return absl::OkStatus();
}

class ApiSite final : public Site {
 public:
  ApiSite(std::vector<std::string> hosts, const MethodTable& methods, CallManager& calls)
      : calls_(calls),
        origins_(std::move(hosts),
                 calls.access().needs_token() || calls.access().tls() != nullptr) {
    for (const Method& method : methods.methods()) methods_[PathOf(method)] = &method;
  }

  absl::Status AdmitLargeBody(const HttpRequest& request) const override {
    RUNG_RETURN_IF_ERROR(origins_.CheckHost(request));
    RUNG_RETURN_IF_ERROR(origins_.CheckOrigin(request));
    return calls_.CheckToken(request);
  }

  void Serve(HttpRequest request, Connection& connection) const override {
    if (const std::optional<Refusal> refusal = Dispatch(request, connection)) {
      connection.Refuse(*refusal);
    }
  }

 private:
  std::optional<Refusal> Dispatch(HttpRequest& request, Connection& connection) const {
    if (absl::Status own = origins_.CheckHost(request); !own.ok()) return Refusal{.error = own};
    // A link from anywhere may open the console.
    if (request.asks_for_page() && ServeConsole(request, connection)) return std::nullopt;
    if (absl::Status own = origins_.CheckOrigin(request); !own.ok()) return Refusal{.error = own};

    const auto found = methods_.find(request.path);
    if (found == methods_.end()) {
      return Refusal{"404 Not Found",
                     absl::UnimplementedError("there is no such call; a path is like "
                                              "/rung.v1.LeaderboardService/AddScore")};
    }
    const Method& method = *found->second;
    if (request.method != "POST") {
      return Refusal{"405 Method Not Allowed", absl::UnimplementedError("every call is a POST"),
                     "Allow: POST\r\n"};
    }
    if (method.descriptor->client_streaming()) {
      return Refusal{.error = absl::UnimplementedError(
                         "a two-way stream needs gRPC; over HTTP, use PopDue or Execute")};
    }
    const std::optional<Format> format = FormatOf(request, method);
    if (!format) return WrongContentType(method);
    if (absl::Status read = ReadConnectHeaders(request); !read.ok()) return Refusal{.error = read};

    const Route route{method, calls_.engine(), calls_.GateOf(method), connection.loop()};
    ConnectCall call{std::move(request), *format, connection.shared_from_this()};
    method.open ? StartStreamCall(route, std::move(call)) : StartUnaryCall(route, std::move(call));
    return std::nullopt;
  }

  CallManager& calls_;
  const OriginPolicy origins_;
  absl::flat_hash_map<std::string, const Method*> methods_;  // By path.
};

}  // namespace
}  // namespace rung::service::http

namespace rung::service {

absl::StatusOr<std::unique_ptr<HttpServer>> ServeApi(const std::string& address,
                                                     std::vector<std::string> hosts,
                                                     const MethodTable& methods,
                                                     CallManager& calls) {
  hosts.push_back(address);
  return HttpServer::Start({
      .flag = "--http-listen",
      .address = address,
      .site = std::make_unique<http::ApiSite>(std::move(hosts), methods, calls),
      .client_memory = calls.engine().client_memory(),
      .max_connections = calls.engine().limits().connections,
      .calls = &calls,
  });
}

}  // namespace rung::service

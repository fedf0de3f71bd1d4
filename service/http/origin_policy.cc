#include "service/http/origin_policy.h"

#include <arpa/inet.h>

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"

namespace rung::service::http {
namespace {

std::string Lower(std::string_view text) {
  return absl::AsciiStrToLower({text.data(), text.size()});
}

// Of NAME[:PORT] or [IPV6][:PORT].
std::string_view NameIn(std::string_view host) {
  return host.starts_with('[') ? host.substr(0, host.find(']') + 1)
                               : host.substr(0, host.find(':'));
}

// No other site's DNS has a say in where these lead.
bool NeedsNoDns(const std::string& name) {
  in_addr unused{};
  return name.starts_with('[') || inet_pton(AF_INET, name.c_str(), &unused) == 1 ||
         name == "localhost" || name.ends_with(".localhost");
}

}  // namespace

OriginPolicy::OriginPolicy(std::vector<std::string> hosts, bool any_host)
    : hosts_(std::move(hosts)), any_host_(any_host) {
  for (std::string& host : hosts_) absl::AsciiStrToLower(&host);
}

absl::Status OriginPolicy::CheckHost(const HttpRequest& request) const {
  const std::optional<std::string_view> host = request.Header("host");
  if (any_host_ || !host) return absl::OkStatus();  // A browser always sends one.
  const std::string name = Lower(NameIn(*host));
  if (NeedsNoDns(name) || std::ranges::count(hosts_, name, NameIn) > 0) return absl::OkStatus();
  return absl::PermissionDeniedError(
      "this port takes no token, so it answers only to an IP address, localhost and the names in "
      "--http-hosts; add the name that you used there");
}

absl::Status OriginPolicy::CheckOrigin(const HttpRequest& request) const {
  const std::string_view site = request.Header("sec-fetch-site").value_or("same-origin");
  bool own = site == "same-origin" || site == "none";
  if (const std::optional<std::string_view> origin = request.Header("origin"); origin && own) {
    const size_t scheme_end = origin->find("://");
    const std::string host =
        Lower(scheme_end == origin->npos ? "" : origin->substr(scheme_end + 3));
    own = !host.empty() && (host == Lower(request.Header("host").value_or("")) ||
                            std::ranges::count(hosts_, host) > 0);
  }
  if (own) return absl::OkStatus();
  return absl::PermissionDeniedError(
      "the pages of other sites may not call this server. If a proxy in front of it changes the "
      "Host header, add the name in the browser's address bar to --http-hosts");
}

}  // namespace rung::service::http

#include "service/http/metrics_site.h"

#include <string_view>
#include <utility>

#include "service/http/connection.h"
#include "service/http/origin_policy.h"

namespace rung::service::http {
namespace {

constexpr size_t kMostOpenScrapes = 64;

// A page can change this header, but not have its browser leave it out. It can forge a User-Agent,
// and Sec-Fetch-Site is not sent over plain HTTP.
bool MayBeFromBrowser(const HttpRequest& request) {
  return request.Header("accept-language").has_value();
}

class MetricsSite final : public Site {
 public:
  MetricsSite(std::vector<std::string> hosts, Metrics::Pages pages)
      : origins_(std::move(hosts), /*any_host=*/false), pages_(std::move(pages)) {}

  absl::Status AdmitLargeBody(const HttpRequest& /*request*/) const override {
    return absl::InvalidArgumentError("the metrics port takes no body; see --http-listen");
  }

  void Serve(HttpRequest request, Connection& connection) const override {
    constexpr std::string_view kText = "text/plain; version=0.0.4; charset=utf-8";
    // A scraper or a probe may use any name.
    if (const absl::Status own = origins_.CheckHost(request);
        !own.ok() && MayBeFromBrowser(request)) {
      return connection.Refuse({.error = own});
    }
    const auto page = pages_.find(request.path);
    if (page == pages_.end()) {
      return connection.Respond({"404 Not Found", kText, "There is no such page; try /metrics.\n"});
    }
    connection.Respond({"200 OK", kText, page->second()});
  }

 private:
  const OriginPolicy origins_;
  const Metrics::Pages pages_;
};

}  // namespace
}  // namespace rung::service::http

namespace rung::service {

absl::StatusOr<std::unique_ptr<HttpServer>> ServeMetrics(const std::string& address,
                                                         std::vector<std::string> hosts,
                                                         Metrics::Pages pages,
                                                         ClientMemory& client_memory) {
  hosts.push_back(address);
  return HttpServer::Start({
      .flag = "--metrics-listen",
      .address = address,
      .site = std::make_unique<http::MetricsSite>(std::move(hosts), std::move(pages)),
      .client_memory = client_memory,
      .max_connections = http::kMostOpenScrapes,
      .one_request_each = true,
  });
}

}  // namespace rung::service

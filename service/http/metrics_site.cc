#include "service/http/metrics_site.h"

#include <string_view>
#include <utility>

#include "service/http/connection.h"

namespace rung::service::http {
namespace {

constexpr size_t kMostOpenScrapes = 64;

class MetricsSite final : public Site {
 public:
  explicit MetricsSite(Metrics::Pages pages) : pages_(std::move(pages)) {}

  absl::Status AdmitLargeBody(const HttpRequest& /*request*/) const override {
    return absl::InvalidArgumentError("the metrics port takes no body; see --http-listen");
  }

  void Serve(HttpRequest request, Connection& connection) const override {
    constexpr std::string_view kText = "text/plain; version=0.0.4; charset=utf-8";
    const auto page = pages_.find(request.path);
    if (page == pages_.end()) {
      return connection.Respond({"404 Not Found", kText, "There is no such page; try /metrics.\n"});
    }
    connection.Respond({"200 OK", kText, page->second()});
  }

 private:
  const Metrics::Pages pages_;
};

}  // namespace
}  // namespace rung::service::http

namespace rung::service {

absl::StatusOr<std::unique_ptr<HttpServer>> ServeMetrics(const std::string& address,
                                                         Metrics::Pages pages,
                                                         ClientMemory& client_memory) {
  return HttpServer::Start({
      .flag = "--metrics-listen",
      .address = address,
      .site = std::make_unique<http::MetricsSite>(std::move(pages)),
      .client_memory = client_memory,
      .max_connections = http::kMostOpenScrapes,
      .one_request_each = true,
  });
}

}  // namespace rung::service

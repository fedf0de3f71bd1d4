#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "service/access/call_context.h"

namespace rung::service::http {

struct HttpRequest final : CallContext {
  struct Field {
    std::string name;  // In lower case.
    std::string value;
  };

  std::optional<std::string_view> Header(std::string_view name) const override {
    for (const Field& field : headers) {
      if (field.name == name) return field.value;
    }
    return std::nullopt;
  }
  size_t CountHeader(std::string_view name) const override {
    return std::ranges::count(headers, name, &Field::name);
  }
  std::string peer() const override { return std::string(client_address); }
  std::chrono::system_clock::time_point deadline() const override { return expires; }

  bool asks_for_page() const { return method == "GET" || method == "HEAD"; }

  std::string method;
  std::string path;  // Without the query.
  std::vector<Field> headers;
  std::string body;
  bool is_http_1_0 = false;
  bool keep_alive = false;
  std::string_view client_address;  // Its connection owns this.
  std::chrono::system_clock::time_point expires = std::chrono::system_clock::time_point::max();
};

struct HttpResponse {
  std::string_view status;  // Such as "200 OK".
  std::string_view content_type;
  std::string_view body;
  std::string_view headers;  // Any others, each ending in CRLF.
};

// A request that goes no further. The client gets it as an error of the Connect protocol.
struct Refusal {
  std::string_view status;  // Empty: the one that the error's code stands for.
  absl::Status error;
  std::string_view headers;
};

}  // namespace rung::service::http

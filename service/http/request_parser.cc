#include "service/http/request_parser.h"

#include <algorithm>
#include <boost/beast/http/basic_parser.hpp>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace rung::service::http {
namespace {

namespace beast = boost::beast;

constexpr size_t kMaxHeaders = 100;

class BeastParser final : public beast::http::basic_parser</*isRequest=*/true> {
 public:
  explicit BeastParser(HttpRequest& request) : request_(request) {
    header_limit(kMaxHeadBytes);
    body_limit(kMaxBodyBytes);
    eager(true);
  }

 private:
  using Text = beast::string_view;
  using Error = beast::error_code;

  void on_request_impl(beast::http::verb /*verb*/, Text method, Text target, int version,
                       Error& /*error*/) override {
    request_.method = std::string(method);
    request_.path = std::string(target.substr(0, target.find('?')));
    request_.is_http_1_0 = version == 10;
    request_.headers.reserve(8);
  }
  void on_field_impl(beast::http::field /*field*/, Text name, Text value, Error& error) override {
    if (is_header_done()) return;  // A trailer.
    request_.headers.push_back({std::string(name), std::string(value)});
    absl::AsciiStrToLower(&request_.headers.back().name);
    if (request_.headers.size() > kMaxHeaders) error = beast::http::error::header_limit;
  }
  void on_header_impl(Error& error) override {
    request_.keep_alive = keep_alive();
    // A proxy might find the end of such a body elsewhere than Beast does.
    if (const auto coding = request_.Header("transfer-encoding")) {
      if (!chunked() || request_.is_http_1_0 ||
          coding->size() != std::string_view("chunked").size()) {
        error = beast::http::error::bad_transfer_encoding;
      }
    }
  }
  void on_body_init_impl(const boost::optional<uint64_t>& /*length*/, Error& /*error*/) override {}
  size_t on_body_impl(Text bytes, Error& /*error*/) override {
    request_.body.append(bytes.data(), bytes.size());
    return bytes.size();
  }
  size_t on_chunk_body_impl(uint64_t /*left*/, Text bytes, Error& error) override {
    return on_body_impl(bytes, error);
  }
  void on_response_impl(int /*code*/, Text /*reason*/, int /*version*/, Error& /*error*/) override {
  }
  void on_chunk_header_impl(uint64_t /*size*/, Text /*extensions*/, Error& /*error*/) override {}
  void on_finish_impl(Error& /*error*/) override {}

  HttpRequest& request_;
};

Refusal RefusalFor(const beast::error_code& error) {
  if (error == beast::http::error::header_limit) {
    return {
        "431 Request Header Fields Too Large",
        absl::InvalidArgumentError(absl::StrCat("a request may have ", kMaxHeaders, " headers, of ",
                                                FormatBytes(kMaxHeadBytes), " in all"))};
  }
  if (error == beast::http::error::body_limit) {
    return {"413 Content Too Large", absl::InvalidArgumentError("the body is over the limit of " +
                                                                FormatBytes(kMaxBodyBytes))};
  }
  return {.error = absl::InvalidArgumentError(
              "the request is not valid HTTP/1.1 (" + error.message() +
              "); gRPC has a port of its own, and https:// needs --tls-cert")};
}

}  // namespace

struct RequestParser::State {
  std::optional<BeastParser> parser;  // Each reads one request.
};

RequestParser::RequestParser() : state_(std::make_unique<State>()) {
  state_->parser.emplace(request_);
}

RequestParser::~RequestParser() = default;

std::optional<Refusal> RequestParser::Parse(std::string& input) {
  beast::error_code error;
  while (!input.empty() && !done() && !error) {
    input.erase(0,
                state_->parser->put(boost::asio::const_buffer(input.data(), input.size()), error));
  }
  if (error == beast::http::error::need_more) {
    // Beast sets no limit on a chunk's header or on trailers.
    if (input.size() <= kMaxHeadBytes) return std::nullopt;
    error = beast::http::error::header_limit;
  }
  if (error) return RefusalFor(error);
  return std::nullopt;
}

bool RequestParser::has_head() const { return state_->parser->is_header_done(); }

bool RequestParser::done() const { return state_->parser->is_done(); }

size_t RequestParser::body_bytes() const {
  return std::max<size_t>(state_->parser->content_length().value_or(0), request_.body.size());
}

HttpRequest RequestParser::Take() {
  state_->parser.emplace(request_);
  return std::exchange(request_, {});
}

}  // namespace rung::service::http

// The client library as commands use it: a call is made once, and throws a Failure unless it
// succeeds. Someone at a terminal would rather hear at once that no server is there.
#pragma once

#include <google/protobuf/duration.pb.h>

#include <utility>

#include "cli/text/failure.h"
#include "rung/client.h"

namespace rung::cli {

class Connection {
 public:
  // Connects at the first call.
  Connection(ClientOptions options, const google::protobuf::Duration& timeout);

  template <UnaryRequest Request>
  ResponseOf<Request> Call(const Request& request) const {
    auto response = client_.Call(request, {.timeout = options_.timeout});
    Check(response.status());
    return *std::move(response);
  }

  // Makes a paged call until there are no more pages, or `visit(response)` returns false.
  template <UnaryRequest Request, typename Visit>
  void ForEachPage(const Request& request, Visit visit) const {
    for (auto& page : client_.Pages(request, {.timeout = options_.timeout})) {
      Check(page.status());
      page->clear_next_page_token();
      if (!visit(*page)) return;
    }
  }

  // Every page of a paged call as one response, whose lists are joined.
  template <UnaryRequest Request>
  ResponseOf<Request> AllPages(const Request& request) const {
    ResponseOf<Request> all;
    ForEachPage(request, [&](const auto& page) {
      all.MergeFrom(page);
      return true;
    });
    return all;
  }

  // For watches, backups and workers, whose statuses go to Check.
  const Client& client() const { return client_; }
  void Check(const absl::Status& status) const {
    if (!status.ok()) throw Explain(status);
  }
  // Adds the remedy, in terms of this program's options.
  Failure Explain(const absl::Status& error) const;

 private:
  const ClientOptions options_;
  const Client client_;
};

}  // namespace rung::cli

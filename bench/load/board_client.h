#pragma once

#include <optional>
#include <string>

#include "bench/load/client.h"
#include "rung/client.h"

namespace rung::bench {

// What the two clients of the gRPC port share: the requests, and the checks of their replies.
class BoardClient : public Client {
 public:
  explicit BoardClient(const Options& options) : options_(options), workload_(options) {}

  std::optional<std::string> FindRealData() final;

 protected:
  void Fill(v1::Operation& operation);
  void Check(const v1::Operation& operation, const v1::Result& result) const;

  // Has `call(path, request, response)` make the operation a call of its own.
  template <typename Call>
  static void AsCall(const v1::Operation& operation, v1::Result& result, Call call) {
    if (operation.has_top_n()) {
      call("/rung.v1.LeaderboardService/TopN", operation.top_n(), result.mutable_top_n());
    } else if (operation.has_rank()) {
      call("/rung.v1.LeaderboardService/Rank", operation.rank(), result.mutable_rank());
    } else {
      call("/rung.v1.LeaderboardService/AddScore", operation.add_score(),
           result.mutable_add_score());
    }
  }

  const Options& options_;

 private:
  Workload workload_;
};

}  // namespace rung::bench

#include "bench/load/board_client.h"

#include <algorithm>
#include <utility>

namespace rung::bench {

// The client is gone before the load starts, or its thread would poll the load's connections too.
std::optional<std::string> BoardClient::FindRealData() {
  const rung::Client server(options_.client);
  const auto call = [&](const auto& request) {
    auto response = server.Call(request);
    Expect(response.status());
    return *std::move(response);
  };

  v1::TopNRequest top;
  top.set_board(options_.key);
  top.set_n(1000);
  bool has_members = false;
  for (const auto& page : server.Pages(top)) {
    Expect(page.status());
    if (!page->season().id().empty()) return "seasons";
    for (const v1::Entry& entry : page->entries()) {
      if (!Workload::IsMadeUp(entry.member())) return "the member " + entry.member();
      has_members = true;
    }
  }

  v1::KeyServiceDescribeRequest key;
  key.set_key(options_.key);
  if (call(key).type() != "board") return std::nullopt;
  v1::ListHiddenMembersRequest list;
  list.set_board(options_.key);
  const auto hidden = call(list);
  if (!hidden.members().empty()) return "the hidden member " + hidden.members(0);
  // An empty board exists only if someone gave it settings.
  return has_members ? std::nullopt : std::optional<std::string>("a board");
}

void BoardClient::Fill(v1::Operation& operation) {
  const Work work = workload_.NextWork();
  if (work == Work::kTop) {
    operation.mutable_top_n()->set_board(options_.key);
    operation.mutable_top_n()->set_n(static_cast<int32_t>(options_.top));
  } else if (work == Work::kRank) {
    operation.mutable_rank()->set_board(options_.key);
    operation.mutable_rank()->set_member(std::string(workload_.NextMember()));
  } else {
    v1::AddScoreRequest& request = *operation.mutable_add_score();
    request.set_board(options_.key);
    request.set_member(std::string(workload_.NextMember()));
    request.set_score(static_cast<double>(workload_.NextScore()));
    request.set_mode(v1::SCORE_MODE_SET);
  }
}

void BoardClient::Check(const v1::Operation& operation, const v1::Result& result) const {
  if (!options_.check) return;
  Expect(!result.has_error(), result.error().message());
  if (operation.has_top_n()) {
    const auto& entries = result.top_n().entries();
    Expect(entries.size() == static_cast<int>(std::min(options_.top, options_.members)) &&
               entries[0].score() >= entries.rbegin()->score(),
           "the top is short or out of order; run --work fill first");
  } else if (operation.has_rank()) {
    const v1::Entry& entry = result.rank().entry();
    Expect(entry.member() == operation.rank().member() && entry.rank() >= 1 &&
               entry.rank() <= result.rank().total(),
           "a rank is wrong");
  } else {
    Expect(result.add_score().entry().score() == operation.add_score().score(),
           "a score was not set");
  }
}

}  // namespace rung::bench

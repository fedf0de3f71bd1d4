#include "service/api/leaderboard/shared_top.h"

#include <algorithm>
#include <utility>

#include "service/api/leaderboard/messages.h"

namespace rung::service {

SharedTop::SharedTop(Version version, EntryPage page, ClientMemory& memory)
    : version_(version), page_(std::move(page)) {
  memory_.Set(memory, ReplySize(page_));
}

std::string_view SharedTop::MessageOf(size_t n) {
  std::call_once(encoded_, [this] { Encode(); });
  return std::string_view(message_).substr(0, ends_[std::min(n, ends_.size() - 1)]);
}

std::string_view SharedTop::StandingsOf(size_t n) {
  const std::string_view message = MessageOf(n);
  return message.substr(total_bytes_);
}

void SharedTop::Encode() {
  using Response = v1::WatchTopNResponse;
  const EntryPage page = std::exchange(page_, {});
  message_.reserve(ReplySize(page));
  const auto append = [&](const auto& write) {
    WireWriter out;
    write(out);
    return message_.append(std::move(out).Finish()).size();
  };
  total_bytes_ =
      append([&](WireWriter& out) { out.Integer(Response::kTotalFieldNumber, page.total); });
  ends_.push_back(append(
      [&](WireWriter& out) { WriteSeason(Response::kSeasonFieldNumber, page.season, out); }));
  for (const BoardEntry& entry : page.entries) {
    ends_.push_back(
        append([&](WireWriter& out) { WriteEntry(Response::kEntriesFieldNumber, entry, out); }));
  }
}

absl::StatusOr<std::shared_ptr<SharedTop>> SharedTops::Get(TopN wanted, Keyspace& keyspace,
                                                           ClientMemory& memory) {
  // Tops come in three lengths, so that watchers share one whatever `n` each has asked for.
  wanted.n = wanted.n <= 10 ? 10 : wanted.n <= 100 ? 100 : static_cast<int64_t>(kMaxPageEntries);
  const Version version = keyspace.VersionOf(wanted.board);
  Key key{wanted.board, wanted.season, wanted.n};
  if (const auto found = tops_.find(key); found != tops_.end()) {
    if (auto top = found->second.lock(); top && top->version() == version) return top;
  }
  RUNG_ASSIGN_OR_RETURN(EntryPage page, wanted.Run(keyspace));
  if (!memory.CheckRoom(ReplySize(page)).ok()) return nullptr;

  if (tops_.size() >= sweep_at_size_) {
    absl::erase_if(tops_, [](const auto& entry) { return entry.second.expired(); });
    sweep_at_size_ = 2 * tops_.size() + 16;
  }
  auto top = std::make_shared<SharedTop>(version, std::move(page), memory);
  tops_[std::move(key)] = top;
  return top;
}

}  // namespace rung::service

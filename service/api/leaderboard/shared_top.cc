#include "service/api/leaderboard/shared_top.h"

#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "service/api/leaderboard/messages.h"

namespace rung::service {

SharedTop::SharedTop(Version version, EntryPage page, ClientMemory& memory)
    : version_(version), page_(std::move(page)) {
  memory_.Set(memory, ReplySize(page_));
}

const SharedTop::Prefix& SharedTop::PrefixOf(size_t n) {
  std::call_once(encoded_, [this] { Encode(); });
  return prefixes_[std::min(n, prefixes_.size() - 1)];
}

std::string_view SharedTop::MessageOf(size_t n) {
  const size_t bytes = PrefixOf(n).bytes;
  return std::string_view(message_).substr(0, bytes);
}

uint64_t SharedTop::FingerprintOf(size_t n) { return PrefixOf(n).fingerprint; }

void SharedTop::Encode() {
  using Response = v1::WatchTopNResponse;
  const EntryPage page = std::exchange(page_, {});
  message_.reserve(ReplySize(page));
  WireWriter total;
  total.Integer(Response::kTotalFieldNumber, page.total);
  message_.append(std::move(total).Finish());
  uint64_t fingerprint = 0;
  const auto append = [&](const auto& write) {
    WireWriter out;
    write(out);
    const std::string field = std::move(out).Finish();
    fingerprint = XXH3_64bits_withSeed(field.data(), field.size(), fingerprint);
    prefixes_.push_back({message_.append(field).size(), fingerprint});
  };
  append([&](WireWriter& out) { WriteSeason(Response::kSeasonFieldNumber, page.season, out); });
  for (const BoardEntry& entry : page.entries) {
    append([&](WireWriter& out) { WriteEntry(Response::kEntriesFieldNumber, entry, out); });
  }
}

absl::StatusOr<std::shared_ptr<SharedTop>> SharedTops::Get(TopN wanted, Keyspace& keyspace,
                                                           ClientMemory& memory) {
  // Tops come in three lengths, so that watchers share one whatever `n` each has asked for.
  wanted.n = wanted.n <= 10 ? 10 : wanted.n <= 100 ? 100 : static_cast<int64_t>(kMaxPageEntries);
  const Version version = keyspace.VersionOf(wanted.board);
  Key key{wanted.board, wanted.season, wanted.n, wanted.options.view, wanted.options.with_times};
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

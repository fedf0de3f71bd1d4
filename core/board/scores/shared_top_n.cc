#include "core/board/scores/shared_top_n.h"

#include "core/base/bytes.h"

namespace rung {
namespace {

constexpr size_t kMostKeptPageBytes = 512 << 10;

struct KeptTop {
  Version version;  // Of the key, when the page was last known to be true.
  SharedTopN::Result top;
};

ByteWriter QueryOf(const TopN& read) {
  ByteWriter query;
  query.Bytes(read.board).Bytes(read.season).Signed(read.n).Signed(read.start_rank);
  query.Byte(static_cast<uint8_t>(read.options.view)).Byte(read.options.with_times);
  return query;
}

size_t BytesHeldBy(const SharedPage& top) {
  return top.page().entries.capacity() * sizeof(BoardEntry) + 2 * top.reply_size();
}

}  // namespace

absl::StatusOr<SharedTopN::Result> SharedTopN::Run(Keyspace& keyspace) const {
  // With less room, a page that is small enough to keep might be cut short.
  const bool shareable = page_token.empty() && reply_budget >= kMostKeptPageBytes;
  const ByteWriter query = QueryOf(*this);
  const Version version = keyspace.VersionOf(board);
  ResultCache& tops = keyspace.tops();
  KeptTop* kept = shareable ? tops.Find<KeptTop>(query.view()) : nullptr;
  if (kept != nullptr && kept->version == version) return kept->top;

  RUNG_ASSIGN_OR_RETURN(EntryPage page, TopN::Run(keyspace));
  if (kept != nullptr && kept->top->page() == page) {
    kept->version = version;
    return kept->top;
  }
  Result top = std::make_shared<SharedPage>(std::move(page));
  const size_t bytes = BytesHeldBy(*top);
  if (shareable && bytes <= kMostKeptPageBytes && tops.IsRepeated(query.view()) &&
      !keyspace.memory_is_short()) {
    tops.Put(query.view(), std::make_shared<KeptTop>(KeptTop{version, top}), bytes,
             keyspace.now().steady);
  }
  return top;
}

}  // namespace rung

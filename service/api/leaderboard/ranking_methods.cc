// Reading rankings.
#include <memory>
#include <span>

#include "core/board/management/scan_board.h"
#include "core/board/scores/read_commands.h"
#include "core/board/scores/shared_top_n.h"
#include "service/api/leaderboard/messages.h"
#include "service/api/leaderboard/methods.h"
#include "service/api/leaderboard/watch_top.h"
#include "service/api/leaderboard/wire_requests.h"

namespace rung::service {
namespace {

// A decoder for a read, from a function of the request and its options.
template <typename Request, typename Make>
auto WithOptions(Make make) {
  return [make](const Request& in) -> absl::StatusOr<decltype(make(in, ReadOptions()))> {
    RUNG_ASSIGN_OR_RETURN(const ReadOptions options, ToReadOptions(in));
    return make(in, options);
  };
}

void WriteTop(const SharedTopN::Result& top, WireWriter& out) {
  out.Fields(top->Encoded([](const EntryPage& page) {
    WireWriter fields;
    WriteEntryPage<v1::TopNResponse>(page, fields);
    return std::move(fields).Finish();
  }));
}

void WriteRank(const RankMember::Result& result, WireWriter& out) {
  WriteEntry(v1::RankResponse::kEntryFieldNumber, result.entry, out);
  out.Integer(v1::RankResponse::kTotalFieldNumber, result.total);
  out.Double(v1::RankResponse::kPercentileFieldNumber, result.percentile);
  WriteSeason(v1::RankResponse::kSeasonFieldNumber, result.season, out);
}

void WriteScan(const ScanBoard::Result& page, WireWriter& out) {
  using Response = v1::ScanBoardResponse;
  for (const ScanBoard::Item& item : page.items) {
    out.Nested(Response::kItemsFieldNumber, [&] {
      WriteEntry(Response::Item::kEntryFieldNumber, item.entry, out);
      out.Bytes(Response::Item::kSortKeyFieldNumber, item.sort_key);
    });
  }
  out.Integer(Response::kTotalFieldNumber, page.total);
  out.Bytes(Response::kNextPageTokenFieldNumber, page.next_page_token);
  WriteSeason(Response::kSeasonFieldNumber, page.season, out);
  out.Integer(Response::kRankStyleFieldNumber, FromEnum<v1::RankStyle>(page.rank_style));
}

void AddDistributionMethods(MethodTable& methods) {
  methods.AddUnary<v1::RankOfScoreRequest, v1::RankOfScoreResponse>(
      WithOptions<v1::RankOfScoreRequest>([](const auto& in, ReadOptions options) {
        const std::span tiebreakers(in.tiebreakers().data(), in.tiebreakers_size());
        return RankOfScore{in.board(), in.score(), tiebreakers, in.season(), options.view};
      }),
      [](RankOfScore::Result&& result, v1::RankOfScoreResponse& response) {
        response.set_rank(result.rank);
        response.set_total(result.total);
        response.set_percentile(result.percentile);
        if (result.season) SetSeason(*result.season, *response.mutable_season());
      });
  methods.AddUnary<v1::HistogramRequest, v1::HistogramResponse>(
      WithOptions<v1::HistogramRequest>([](const auto& in, ReadOptions options) {
        const std::span edges(in.edges().data(), in.edges_size());
        return Histogram{in.board(), edges, in.season(), options.view};
      }),
      [](const Histogram::Result& result, WireWriter& out) {
        out.Packed(v1::HistogramResponse::kCountsFieldNumber, result.counts);
        out.Integer(v1::HistogramResponse::kTotalFieldNumber, result.total);
        WriteSeason(v1::HistogramResponse::kSeasonFieldNumber, result.season, out);
      });
}

}  // namespace

void AddRankingMethods(MethodTable& methods) {
  methods.AddUnary<v1::TopNRequest, v1::TopNResponse>(
      WithOptions<v1::TopNRequest>([](const auto& in, ReadOptions options) {
        return SharedTopN{
            {in.board(), in.n(), in.page_token(), in.start_rank(), in.season(), options}};
      }),
      WriteTop, ReadTop);
  methods.AddUnary<v1::RankRequest, v1::RankResponse>(
      WithOptions<v1::RankRequest>([](const auto& in, ReadOptions options) {
        return RankMember{in.board(), in.member(), in.season(), options, in.as_member()};
      }),
      WriteRank, ReadRank);
  methods.AddUnary<v1::AroundRequest, v1::AroundResponse>(
      WithOptions<v1::AroundRequest>([](const auto& in, ReadOptions options) {
        return Around{in.board(), in.member(), in.n(), in.season(), options, in.as_member()};
      }),
      WriteEntryPage<v1::AroundResponse>);
  methods.AddUnary<v1::RankAmongRequest, v1::RankAmongResponse>(
      WithOptions<v1::RankAmongRequest>([](const auto& in, ReadOptions options) {
        return RankAmong{.board = in.board(),
                         .members = {in.members().begin(), in.members().end()},
                         .set = in.set(),
                         .season = in.season(),
                         .n = in.n(),
                         .page_token = in.page_token(),
                         .options = options};
      }),
      WriteEntryPage<v1::RankAmongResponse>);
  methods.AddUnary<v1::ScanBoardRequest, v1::ScanBoardResponse>(
      WithOptions<v1::ScanBoardRequest>([](const auto& in, ReadOptions options) {
        return ScanBoard{in.board(), in.season(), in.page_size(), in.page_token(), options};
      }),
      WriteScan);
  AddDistributionMethods(methods);
  methods.AddStream<WatchTop>(std::make_shared<SharedTops>()).needs = Authority::kReplica;
}

}  // namespace rung::service

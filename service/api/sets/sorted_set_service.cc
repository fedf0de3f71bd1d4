#include "absl/strings/str_format.h"
#include "core/sorted_set/commands.h"
#include "rung/v1/sorted_set.pb.h"
#include "service/api/methods.h"
#include "service/api/sets/shared.h"

namespace rung::service {
namespace {

ByScore::Bound ToBound(const v1::ScoreBound& bound) { return {bound.score(), bound.exclusive()}; }
ByMember::Bound ToBound(const v1::MemberBound& bound) {
  return {bound.exclusive() ? ByMember::kExclusive : ByMember::kInclusive, bound.member()};
}

template <typename By, typename Bounds>
By ToBounds(const Bounds& bounds) {
  By range;
  if (bounds.has_min()) range.min = ToBound(bounds.min());
  if (bounds.has_max()) range.max = ToBound(bounds.max());
  return range;
}

MemberRange ToRange(const v1::SortedSetRange& range) {
  if (range.has_by_score()) return ToBounds<ByScore>(range.by_score());
  if (range.has_by_member()) return ToBounds<ByMember>(range.by_member());
  return ByRank{range.by_rank().start(), range.by_rank().has_stop() ? range.by_rank().stop() : -1};
}

SortedSetAdd DecodeAdd(const v1::SortedSetServiceAddRequest& request, Arena& arena) {
  const auto convert = [](const v1::ScoredMember& in) {
    return ScoredMember{in.member(), in.score()};
  };
  return {request.key(), ArrayOf(request.members(), arena, convert),
          ToCondition(request.condition())};
}
void EncodeAdd(const SortedSetAdd::Result& result, v1::SortedSetServiceAddResponse& response) {
  response.set_added(result.added);
  response.set_updated(result.updated);
}

SortedSetIncrement DecodeIncrement(const v1::SortedSetServiceIncrementRequest& request) {
  return {request.key(), request.member(), request.amount(), ToCondition(request.condition())};
}
void EncodeIncrement(std::optional<double> score, v1::SortedSetServiceIncrementResponse& response) {
  if (score) response.set_score(*score);
}

void EncodeScores(const FindMembers<SortedSet>::Result& scores,
                  v1::SortedSetServiceScoreResponse& response) {
  for (const std::optional<double>& score : scores) {
    v1::OptionalScore& out = *response.add_scores();
    if (score) out.set_score(*score);
  }
}

SortedSetCount DecodeCount(const v1::SortedSetServiceCountRequest& request) {
  return {request.key(), ToRange(request.range())};
}

// Where Redis answers nil, this API answers NOT_FOUND.
struct RankOfKnownMember : SortedSetRank {
  using Result = Place;

  absl::StatusOr<Place> Run(Keyspace& keyspace) const {
    RUNG_ASSIGN_OR_RETURN(const std::optional<Place> place, SortedSetRank::Run(keyspace));
    if (place) return *place;
    return absl::NotFoundError(absl::StrFormat("the member is not in \"%s\"", key));
  }
};

RankOfKnownMember DecodeRank(const v1::SortedSetServiceRankRequest& request) {
  return {{request.key(), request.member(), request.reverse()}};
}
void EncodeRank(const SortedSetRank::Place& place, v1::SortedSetServiceRankResponse& response) {
  response.set_rank(place.rank);
  response.set_score(place.score);
}

absl::StatusOr<SortedSetRange> DecodeRange(const v1::SortedSetServiceRangeRequest& request) {
  RUNG_RETURN_IF_ERROR(CheckNotNegative("offset", request.offset()));
  RUNG_RETURN_IF_ERROR(CheckNotNegative("limit", request.limit()));
  SortedSetRange range{.key = request.key(),
                       .range = ToRange(request.range()),
                       .reverse = request.reverse(),
                       .offset = request.offset(),
                       .limit = request.has_limit() ? request.limit() : -1,
                       .destination = ToDestination(request.destination()),
                       .page_token = request.page_token()};
  RUNG_ASSIGN_OR_RETURN(range.page_size, PageSizeOf(request));
  return range;
}

absl::StatusOr<SortedSetRemoveRange> DecodeRemoveRange(
    const v1::SortedSetServiceRemoveRangeRequest& request) {
  if (request.range().by_case() == v1::SortedSetRange::BY_NOT_SET) {
    return absl::InvalidArgumentError("range is missing; give by_rank, by_score or by_member");
  }
  return SortedSetRemoveRange{request.key(), ToRange(request.range())};
}

SortedSetPop DecodePop(const v1::SortedSetServicePopRequest& request, Arena& arena) {
  return {Views(request.keys(), arena), request.max(), CountOf(request)};
}
void EncodePop(const SortedSetPop::Result& result, v1::SortedSetServicePopResponse& response) {
  response.set_key(result.key);
  kEncodeMembers(result.members, response);
}

}  // namespace

void AddSortedSetMethods(MethodTable& methods) {
  using enum Combination;
  methods.AddUnary<v1::SortedSetServiceAddRequest, v1::SortedSetServiceAddResponse>(DecodeAdd,
                                                                                    EncodeAdd);
  methods.AddUnary<v1::SortedSetServiceIncrementRequest, v1::SortedSetServiceIncrementResponse>(
      DecodeIncrement, EncodeIncrement);
  methods.AddUnary<v1::SortedSetServiceScoreRequest, v1::SortedSetServiceScoreResponse>(
      kDecodeFind<SortedSet>, EncodeScores);
  methods.AddUnary<v1::SortedSetServiceCardRequest, v1::SortedSetServiceCardResponse>(
      kDecodeCard<SortedSet>, kEncodeCount);
  methods.AddUnary<v1::SortedSetServiceCountRequest, v1::SortedSetServiceCountResponse>(
      DecodeCount, kEncodeCount);
  methods.AddUnary<v1::SortedSetServiceRankRequest, v1::SortedSetServiceRankResponse>(DecodeRank,
                                                                                      EncodeRank);
  methods.AddUnary<v1::SortedSetServiceRangeRequest, v1::SortedSetServiceRangeResponse>(
      DecodeRange, kEncodePage);
  KeepOnLeader(methods.AddUnary<v1::SortedSetServiceScanRequest, v1::SortedSetServiceScanResponse>(
      kDecodeScan<SortedSet>, kEncodeScan));
  methods.AddUnary<v1::SortedSetServiceRemoveRequest, v1::SortedSetServiceRemoveResponse>(
      kDecodeRemove<SortedSet>, kEncodeRemoved);
  methods.AddUnary<v1::SortedSetServiceRemoveRangeRequest, v1::SortedSetServiceRemoveRangeResponse>(
      DecodeRemoveRange, kEncodeRemoved);
  methods.AddUnary<v1::SortedSetServicePopRequest, v1::SortedSetServicePopResponse>(DecodePop,
                                                                                    EncodePop);
  methods.AddUnary<v1::SortedSetServiceRandomRequest, v1::SortedSetServiceRandomResponse>(
      kDecodeRandom<SortedSet>, kEncodeMembers);
  methods.AddUnary<v1::SortedSetServiceIntersectRequest, v1::SortedSetServiceIntersectResponse>(
      kDecodeCombine<SortedSet, kIntersection>, kEncodePage);
  methods.AddUnary<v1::SortedSetServiceUnionRequest, v1::SortedSetServiceUnionResponse>(
      kDecodeCombine<SortedSet, kUnion>, kEncodePage);
  methods.AddUnary<v1::SortedSetServiceDiffRequest, v1::SortedSetServiceDiffResponse>(
      kDecodeCombine<SortedSet, kDifference>, kEncodePage);
}

}  // namespace rung::service

#include "core/set/commands.h"
#include "rung/v1/set.pb.h"
#include "service/api/methods.h"
#include "service/api/sets/shared.h"

namespace rung::service {
namespace {

SetAdd DecodeSetAdd(const v1::SetServiceAddRequest& request, Arena& arena) {
  return {request.key(), Views(request.members(), arena)};
}
void EncodeSetAdd(size_t added, v1::SetServiceAddResponse& response) { response.set_added(added); }

void EncodeContains(const FindMembers<Set>::Result& found,
                    v1::SetServiceContainsResponse& response) {
  for (const std::optional<double>& score : found) response.add_contains(score.has_value());
}

SetPop DecodeSetPop(const v1::SetServicePopRequest& request) {
  return {request.key(), CountOf(request)};
}

SetMove DecodeMove(const v1::SetServiceMoveRequest& request) {
  return {request.source(), request.destination(), request.member()};
}
void EncodeMove(bool moved, v1::SetServiceMoveResponse& response) { response.set_moved(moved); }

}  // namespace

void AddSetMethods(MethodTable& methods) {
  using enum Combination;
  methods.AddUnary<v1::SetServiceAddRequest, v1::SetServiceAddResponse>(DecodeSetAdd, EncodeSetAdd);
  methods.AddUnary<v1::SetServiceRemoveRequest, v1::SetServiceRemoveResponse>(kDecodeRemove<Set>,
                                                                              kEncodeRemoved);
  methods.AddUnary<v1::SetServiceContainsRequest, v1::SetServiceContainsResponse>(kDecodeFind<Set>,
                                                                                  EncodeContains);
  methods.AddUnary<v1::SetServiceCardRequest, v1::SetServiceCardResponse>(kDecodeCard<Set>,
                                                                          kEncodeCount);
  KeepOnLeader(methods.AddUnary<v1::SetServiceMembersRequest, v1::SetServiceMembersResponse>(
      kDecodeScan<Set>, kEncodeScan));
  methods.AddUnary<v1::SetServicePopRequest, v1::SetServicePopResponse>(DecodeSetPop,
                                                                        kEncodeMembers);
  methods.AddUnary<v1::SetServiceRandomRequest, v1::SetServiceRandomResponse>(kDecodeRandom<Set>,
                                                                              kEncodeMembers);
  methods.AddUnary<v1::SetServiceMoveRequest, v1::SetServiceMoveResponse>(DecodeMove, EncodeMove);
  methods.AddUnary<v1::SetServiceIntersectRequest, v1::SetServiceIntersectResponse>(
      kDecodeCombine<Set, kIntersection>, kEncodePage);
  methods.AddUnary<v1::SetServiceUnionRequest, v1::SetServiceUnionResponse>(
      kDecodeCombine<Set, kUnion>, kEncodePage);
  methods.AddUnary<v1::SetServiceDiffRequest, v1::SetServiceDiffResponse>(
      kDecodeCombine<Set, kDifference>, kEncodePage);
}

}  // namespace rung::service

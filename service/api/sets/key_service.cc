#include "core/keys/commands.h"
#include "rung/v1/key.pb.h"
#include "service/api/methods.h"
#include "service/api/sets/shared.h"

namespace rung::service {
namespace {

absl::StatusOr<std::optional<ValueType>> ToValueType(std::string_view name) {
  if (name.empty()) return std::nullopt;
  for (int number = 0; number < kValueTypeCount; ++number) {
    if (const auto type = static_cast<ValueType>(number); TypeName(type) == name) return type;
  }
  return absl::InvalidArgumentError("type is unknown; give set, sorted_set, board or queue");
}

DescribeKey DecodeDescribe(const v1::KeyServiceDescribeRequest& request) { return {request.key()}; }
void EncodeDescribe(const DescribeKey::Result& key, v1::KeyServiceDescribeResponse& response) {
  if (!key) return;
  response.set_type(std::string(TypeName(key->type)));
  response.set_encoding(std::string(EncodingName(key->encoding)));
  response.set_size(key->size);
  response.set_bytes(key->bytes);
  if (key->expiry) SetTimestamp(key->expiry->time, *response.mutable_expire_time());
}

absl::StatusOr<PagedScan<ScanKeys>> DecodeList(const v1::KeyServiceListRequest& request) {
  ScanKeys scan{.pattern = ToPattern(request.pattern())};
  RUNG_ASSIGN_OR_RETURN(scan.type, ToValueType(request.type()));
  RUNG_ASSIGN_OR_RETURN(scan.count, PageSizeOf(request));
  const Listing listing("ScanKeys", scan.pattern, request.type());
  return PagedScan<ScanKeys>::From(scan, listing, request.page_token());
}
void EncodeList(const PagedScan<ScanKeys>::Result& page, v1::KeyServiceListResponse& response) {
  for (const ScanKeys::Key& key : page.keys) {
    v1::ListedKey& out = *response.add_keys();
    out.set_key(key.name);
    EncodeDescribe(key.description, *out.mutable_description());
  }
  response.set_next_page_token(page.next_page_token);
}

CountAllKeys DecodeKeyCount(const v1::KeyServiceCountRequest& /*request*/) { return {}; }

DeleteKeys DecodeDelete(const v1::KeyServiceDeleteRequest& request, Arena& arena) {
  return {Views(request.keys(), arena)};
}
absl::StatusOr<DeleteAllKeys> DecodeDeleteAll(const v1::KeyServiceDeleteAllRequest& request) {
  if (request.confirm()) return DeleteAllKeys{};
  return absl::InvalidArgumentError("confirm is false; set it to delete every key");
}
constexpr auto kEncodeDeleted = [](size_t count, auto& response) { response.set_deleted(count); };

absl::StatusOr<ExpireKey> DecodeExpire(const v1::KeyServiceExpireRequest& request) {
  ExpireKey expire{.key = request.key(), .condition = ToCondition(request.condition())};
  if (request.has_expire_time()) {
    RUNG_ASSIGN_OR_RETURN(expire.expiry, ToWallTime("expire_time", request.expire_time()));
  } else if (request.has_ttl()) {
    RUNG_ASSIGN_OR_RETURN(expire.expiry, ToDuration("ttl", request.ttl()));
  } else if (!request.persist()) {
    return absl::InvalidArgumentError("expiry is missing; give expire_time, ttl or persist");
  }
  return expire;
}
void EncodeExpire(bool changed, v1::KeyServiceExpireResponse& response) {
  response.set_changed(changed);
}

RenameKey DecodeRename(const v1::KeyServiceRenameRequest& request) {
  return {request.key(), request.destination(), !request.if_absent()};
}
void EncodeRename(bool renamed, v1::KeyServiceRenameResponse& response) {
  response.set_renamed(renamed);
}

}  // namespace

void AddKeyMethods(MethodTable& methods) {
  methods.AddUnary<v1::KeyServiceDescribeRequest, v1::KeyServiceDescribeResponse>(DecodeDescribe,
                                                                                  EncodeDescribe);
  KeepOnLeader(methods.AddUnary<v1::KeyServiceListRequest, v1::KeyServiceListResponse>(DecodeList,
                                                                                       EncodeList));
  methods.AddUnary<v1::KeyServiceCountRequest, v1::KeyServiceCountResponse>(DecodeKeyCount,
                                                                            kEncodeCount);
  methods.AddUnary<v1::KeyServiceDeleteRequest, v1::KeyServiceDeleteResponse>(DecodeDelete,
                                                                              kEncodeDeleted);
  methods.AddUnary<v1::KeyServiceDeleteAllRequest, v1::KeyServiceDeleteAllResponse>(DecodeDeleteAll,
                                                                                    kEncodeDeleted);
  methods.AddUnary<v1::KeyServiceExpireRequest, v1::KeyServiceExpireResponse>(DecodeExpire,
                                                                              EncodeExpire);
  methods.AddUnary<v1::KeyServiceRenameRequest, v1::KeyServiceRenameResponse>(DecodeRename,
                                                                              EncodeRename);
}

}  // namespace rung::service

#include "cli/import_redis/importer.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/strings/str_format.h"
#include "cli/frame/output.h"
#include "cli/text/failure.h"
#include "cli/text/unicode.h"
#include "rung/v1/batch.pb.h"
#include "rung/v1/key.pb.h"

namespace rung::cli {
namespace {

// The server would refuse these too, but some would not fit a request.
constexpr size_t kLongestKey = 512;
constexpr size_t kLongestMember = 64 << 10;

constexpr size_t kImportBatchBytes = 1 << 20;
constexpr size_t kOperationBytes = 256;  // Keeps a batch under the limit on operations too.
constexpr size_t kMemberFramingBytes = 24;
// Redis's expiries reach further than Rung's.
constexpr std::chrono::milliseconds kLongestLife = std::chrono::years(5000);

constexpr char kAlreadyThere[] = "Rung has it already";

bool IsRedisSet(std::string_view type) { return type == "set" || type == "zset"; }
bool IsRungSet(std::string_view type) { return type == "set" || type == "sorted_set"; }

bool IsRungKey(std::string_view key) {
  return !key.empty() && key.size() <= kLongestKey && Utf8PrefixLength(key) == key.size();
}

std::string StagingName(const std::string& key) {
  return absl::StrFormat("rung-import:%016x", std::hash<std::string>()(key));
}

// A key can become a board or a queue at any time, and the server then refuses to replace it.
bool WasNotReplaceable(const v1::Operation& operation, const v1::Result& result) {
  return (operation.has_key_rename() || operation.has_sorted_set_diff()) &&
         result.error().code() == static_cast<int>(absl::StatusCode::kFailedPrecondition);
}

// Why the page that was just read ends the copy, if it does.
std::optional<std::string> Obstacle(const RedisValue& value) {
  if (value.vanished) return "it was deleted or replaced in Redis during the import";
  const auto too_long = [](const std::string& member) { return member.size() > kLongestMember; };
  if (std::ranges::any_of(value.members, too_long)) return "it has a member longer than 64 KiB";
  return std::nullopt;
}

// At least a millisecond, so that the staging key lasts until its rename.
google::protobuf::Duration LifeLeft(const RedisValue& value) {
  using std::chrono::milliseconds;
  const auto elapsed =
      std::chrono::floor<milliseconds>(std::chrono::steady_clock::now() - value.read_at);
  const milliseconds left =
      std::clamp(*value.time_to_live - elapsed, milliseconds(1), kLongestLife);
  return google::protobuf::util::TimeUtil::MillisecondsToDuration(left.count());
}

}  // namespace

RedisImporter::RedisImporter(RedisSource& redis, const Connection& rung, Options options)
    : redis_(redis), rung_(rung), options_(std::move(options)), progress_("Importing", "members") {}

void RedisImporter::Import() {
  redis_.ForEachKeyPage(options_.pattern, [&](std::span<const std::string> keys) {
    std::vector<RedisValue> values = Choose(keys);
    redis_.ReadPages(values);
    for (RedisValue& value : values) Copy(value);
    Flush();
  });
  progress_.Clear();
}

std::vector<RedisValue> RedisImporter::Choose(std::span<const std::string> keys) {
  std::vector<RedisValue> candidates;
  const std::vector<std::string> types = redis_.Types(keys);
  for (size_t i = 0; i < keys.size(); ++i) {
    if (types[i] == "none") continue;
    if (!IsRedisSet(types[i])) {
      Skip(keys[i], "it is a " + types[i]);
    } else if (!IsRungKey(keys[i])) {
      Skip(keys[i], "a key in Rung is UTF-8, of 1 to 512 bytes");
    } else {
      candidates.push_back({.key = keys[i], .sorted = types[i] == "zset"});
      AddOperation(keys[i].size()).mutable_key_describe()->set_key(keys[i]);
    }
  }

  std::vector<RedisValue> chosen;
  const v1::ExecuteResponse existing = Flush();
  for (size_t i = 0; i < candidates.size(); ++i) {
    const std::string& type = existing.results(i).key_describe().type();
    if (type.empty() || (IsRungSet(type) && !options_.keep_existing)) {
      chosen.push_back(std::move(candidates[i]));
    } else {
      Skip(candidates[i].key, IsRungSet(type) ? kAlreadyThere : "in Rung it is a " + type);
    }
  }
  return chosen;
}

void RedisImporter::Copy(RedisValue& value) {
  const std::string staging = StagingName(value.key);
  ClearStaging(value.key);
  int64_t members = 0;
  size_t additions = 0;
  while (true) {
    if (const std::optional<std::string> obstacle = Obstacle(value)) {
      ClearStaging(value.key);
      return Skip(value.key, *obstacle);
    }
    additions += Stage(value, staging);
    members += value.members.size();
    if (value.on_last_page()) break;
    redis_.ReadPages({&value, 1});
  }
  // A failure does not stop a batch. If a lone addition fails there is nothing to rename; with
  // several, the rename must wait until all are known to have succeeded.
  if (additions > 1) Flush();
  Publish(std::move(value), members, staging);
}

void RedisImporter::ClearStaging(const std::string& key) {
  AddOperation(0).mutable_key_delete()->add_keys(StagingName(key));
}

size_t RedisImporter::Stage(const RedisValue& value, const std::string& staging) {
  size_t additions = 0;
  for (size_t i = 0; i < value.members.size(); ++additions) {
    if (BatchIsFull()) Flush();
    v1::Operation& add = AddOperation(0);
    value.sorted ? add.mutable_sorted_set_add()->set_key(staging)
                 : add.mutable_set_add()->set_key(staging);
    do {
      if (value.sorted) {
        v1::ScoredMember& scored = *add.mutable_sorted_set_add()->add_members();
        scored.set_member(value.members[i]);
        scored.set_score(value.scores[i]);
      } else {
        add.mutable_set_add()->add_members(value.members[i]);
      }
      batch_bytes_ += value.members[i].size() + kMemberFramingBytes;
    } while (++i < value.members.size() && !BatchIsFull());
  }
  progress_.Advance(value.members.size());
  return additions;
}

// The expiry goes on the staging key, so that a key which is kept does not get it.
void RedisImporter::Publish(RedisValue value, int64_t members, const std::string& staging) {
  v1::KeyServiceExpireRequest* expire = nullptr;
  if (value.time_to_live) {
    expire = AddOperation(0).mutable_key_expire();
    expire->set_key(staging);
  }
  v1::KeyServiceRenameRequest& rename = *AddOperation(value.key.size()).mutable_key_rename();
  rename.set_key(staging);
  rename.set_destination(value.key);
  rename.set_if_absent(options_.keep_existing);
  const int rename_index = batch_.operations_size() - 1;
  ClearStaging(value.key);  // In case the rename finds the key taken.
  publications_.push_back({std::move(value), members, expire, rename_index});
}

void RedisImporter::Count(const Publication& publication, const v1::Result& rename) {
  if (rename.has_error()) return Skip(publication.value.key, "in Rung it is a board or a queue");
  if (!rename.key_rename().renamed()) return Skip(publication.value.key, kAlreadyThere);
  totals_.members += publication.members;
  ++(publication.value.sorted ? totals_.sorted_sets : totals_.sets);
}

void RedisImporter::Prune() {
  v1::KeyServiceListRequest list;
  list.set_pattern(options_.pattern);
  rung_.ForEachPage(list, [&](const v1::KeyServiceListResponse& page) {
    std::vector<std::string> keys;
    for (const v1::ListedKey& listed : page.keys()) {
      if (IsRungSet(listed.description().type())) keys.push_back(listed.key());
    }
    const std::vector<std::string> types = redis_.Types(keys);
    for (size_t i = 0; i < keys.size(); ++i) {
      if (IsRedisSet(types[i])) continue;
      // Storing an empty result deletes the key but, unlike Delete, spares one that has become a
      // board since it was listed.
      auto& empty = *AddOperation(keys[i].size()).mutable_sorted_set_diff();
      empty.add_keys(StagingName(keys[i]));
      empty.add_keys(StagingName(keys[i]));
      empty.set_destination(keys[i]);
    }
    const v1::ExecuteResponse response = Flush();
    for (const v1::Result& result : response.results()) totals_.pruned += !result.has_error();
    return true;
  });
}

void RedisImporter::Skip(const std::string& key, const std::string& reason) {
  progress_.Clear();
  Output::Warn(absl::StrFormat("skipped \"%s\": %s", key.substr(0, kLongestKey), reason));
  ++totals_.skipped;
}

v1::Operation& RedisImporter::AddOperation(size_t bytes) {
  batch_bytes_ += kOperationBytes + bytes;
  return *batch_.add_operations();
}

bool RedisImporter::BatchIsFull() const { return batch_bytes_ >= kImportBatchBytes; }

v1::ExecuteResponse RedisImporter::Flush() {
  if (batch_.operations().empty()) return {};
  for (const Publication& publication : publications_) {
    if (publication.expire) *publication.expire->mutable_ttl() = LifeLeft(publication.value);
  }
  v1::ExecuteResponse response = rung_.Call(batch_);
  for (int i = 0; i < response.results_size(); ++i) {
    const v1::Result& result = response.results(i);
    if (result.has_error() && !WasNotReplaceable(batch_.operations(i), result)) {
      throw Failure("the import stopped: " + result.error().message());
    }
  }
  batch_.Clear();
  batch_bytes_ = 0;
  for (const Publication& publication : std::exchange(publications_, {})) {
    Count(publication, response.results(publication.rename_index));
  }
  return response;
}

}  // namespace rung::cli

#include "cli/keys/intersect.h"

#include <algorithm>

#include "rung/v1/key.pb.h"
#include "rung/v1/set.pb.h"
#include "rung/v1/sorted_set.pb.h"

namespace rung::cli {
namespace {

void AddMemberRow(Table& table, const std::string& member) { table.AddRow({member, ""}); }

void AddMemberRow(Table& table, const v1::ScoredMember& scored) {
  table.AddRow({scored.member(), FormatScore(scored.score())});
}

}  // namespace

void IntersectCommand::Declare(CLI::App& command) {
  AddNames(command, "KEY", keys_, "Sets, sorted sets or boards")->required();
  CLI::Option* store = AddText(command, "--store", destination_,
                               "Store the result under this key, in place of a set or sorted set");
  command.add_flag("--count", count_only_, "Only count the members")->excludes(store);
  AddParsed(command, "--weights", "NUMBER,...", "What to multiply each key's scores by",
            [this](const std::string& list) {
              for (const std::string& text : SplitList(list)) weights_.push_back(ParseScore(text));
            });
  AddEnum(command, "--aggregate", aggregate_, "How a member's scores become one (default: sum)");
}

void IntersectCommand::Run(const Connection& server, const Output& output) const {
  if (!HasScores(server)) {
    Intersect(server, output, v1::SetServiceIntersectRequest());
    return;
  }
  v1::SortedSetServiceIntersectRequest request;
  request.mutable_weights()->Assign(weights_.begin(), weights_.end());
  request.set_aggregate(aggregate_);
  Intersect(server, output, request);
}

// Plain sets intersect to a plain set, unless the options ask for scores.
bool IntersectCommand::HasScores(const Connection& server) const {
  if (!weights_.empty() || aggregate_ != v1::AGGREGATE_UNSPECIFIED) return true;
  return std::any_of(keys_.begin(), keys_.end(), [&](const std::string& key) {
    v1::KeyServiceDescribeRequest request;
    request.set_key(key);
    const std::string type = server.Call(request).type();
    return !type.empty() && type != "set";
  });
}

template <typename Request>
void IntersectCommand::Intersect(const Connection& server, const Output& output,
                                 Request request) const {
  request.mutable_keys()->Assign(keys_.begin(), keys_.end());
  request.set_destination(destination_);
  request.set_count_only(count_only_);
  const auto result = server.Call(request);
  const std::string count = FormatCount(result.count(), "member");

  if (count_only_) {
    output.Show(result, std::to_string(result.count()));
  } else if (!destination_.empty()) {
    output.Show(result, "Stored " + count + " in " + destination_);
  } else {
    Table table({{"MEMBER"}, {"SCORE", Align::kRight}});
    for (const auto& member : result.members()) AddMemberRow(table, member);
    output.Show(result, table);
    if (result.next_page_token().empty()) return output.Remark(count);
    Output::Warn("showing the first " + FormatCount(result.members_size()) + " of " + count +
                 "; use --store KEY to keep them all");
  }
}

}  // namespace rung::cli

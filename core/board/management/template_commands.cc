#include "core/board/management/template_commands.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/page_token.h"
#include "core/board/rules/templates.h"
#include "core/queue/tasks/queue.h"

namespace rung {

void SetTemplate::ForEachKey(KeyVisitor visit) const {
  if (settings && !settings->close_queue().empty()) {
    visit("seasons.close_queue", settings->close_queue());
  }
}

absl::StatusOr<BoardTemplate> SetTemplate::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckBytes("prefix", prefix.size(), kMaxKeyBytes));
  if (settings.has_value() == must_exist) {
    return absl::InvalidArgumentError("a template has either board or must_exist; set one of them");
  }
  if (settings) {
    RUNG_RETURN_IF_ERROR(settings->Validate());
    RUNG_RETURN_IF_ERROR(keyspace.Find<Queue>(settings->close_queue()).status());
  }
  keyspace.templates().Put(prefix, settings ? settings->Encode() : "");
  return BoardTemplate{std::string(prefix), settings};
}

absl::StatusOr<DeleteTemplate::Result> DeleteTemplate::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckBytes("prefix", prefix.size(), kMaxKeyBytes));
  if (!keyspace.templates().rows().Contains(prefix)) {
    return absl::NotFoundError(absl::StrFormat("there is no template for \"%s\"", prefix));
  }
  keyspace.templates().Erase(prefix);
  return Result{};
}

absl::StatusOr<ListTemplates::Result> ListTemplates::Run(Keyspace& keyspace) const {
  constexpr size_t kDefaultTemplates = 100;
  RUNG_ASSIGN_OR_RETURN(const size_t count, PageSize("page_size", page_size, kDefaultTemplates));
  const Listing listing("ListTemplates", prefix);
  RUNG_ASSIGN_OR_RETURN(const std::string from, listing.PositionOf(page_token));
  Result page;
  absl::Status status;
  size_t bytes = 0;
  const auto take = [&](std::string_view key, std::string_view row) {
    if (!key.starts_with(prefix)) return false;
    if (page.templates.size() == count || bytes >= reply_budget) {
      page.next_page_token = listing.TokenFor(key);
      return false;
    }
    absl::StatusOr<BoardTemplate> decoded = BoardTemplate::Decode(key, row);
    status = decoded.status();
    if (status.ok()) bytes += ReplySize(page.templates.emplace_back(*std::move(decoded)));
    return status.ok();
  };
  keyspace.templates().VisitFrom(std::max<std::string_view>(prefix, from), take);
  RUNG_RETURN_IF_ERROR(status);
  return page;
}

absl::StatusOr<GetTemplate::Result> GetTemplate::Run(Keyspace& keyspace) const {
  return FindTemplate(keyspace.templates(), board);
}

}  // namespace rung

#include "core/queue/attributes/task_options.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/keyspace/row_fields.h"

namespace rung {
namespace {

enum OptionTag : uint8_t { kPriorityTag = 1, kGroupTag = 2, kExpireAfterTag = 3, kHeadersTag = 4 };

}  // namespace

std::string TaskOptions::Encode() const {
  FieldWriter fields;
  if (priority != kDefaultPriority) fields.AddNumber(kPriorityTag, priority);
  if (!group.empty()) fields.Add(kGroupTag, group);
  if (expire_after != Duration::zero()) fields.AddNumber(kExpireAfterTag, expire_after.count());
  if (!headers.packed().empty()) fields.Add(kHeadersTag, headers.packed());
  return std::string(fields.view());
}

std::optional<TaskOptions> TaskOptions::Decode(std::string_view row) {
  FieldReader fields(row);
  const uint64_t priority = fields.TakeNumber(kPriorityTag).value_or(kDefaultPriority);
  const std::string_view group = fields.Take(kGroupTag).value_or("");
  const Duration expire_after(fields.TakeNumber(kExpireAfterTag).value_or(0));
  std::optional<TaskHeaders> headers =
      TaskHeaders::FromPacked(fields.Take(kHeadersTag).value_or(""));
  if (!fields.done() || !headers || std::ranges::count(kPriorities, priority) == 0) {
    return std::nullopt;
  }
  return TaskOptions{static_cast<Priority>(priority), std::string(group), expire_after,
                     *std::move(headers)};
}

}  // namespace rung

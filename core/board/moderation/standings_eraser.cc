#include "core/board/moderation/standings_eraser.h"

#include <optional>
#include <utility>

#include "core/board/league/standings.h"
#include "core/queue/tasks/queue.h"

namespace rung {

void StandingsEraser::EraseSome(Keyspace& keyspace, std::string_view member,
                                std::string_view prefix) {
  constexpr size_t kPayloadBytesPerStep = 256;
  // As in close_task.h, the right to use the queue comes with the board.
  const Keyspace::TimeWork time_work(keyspace);
  const uint64_t enough = keyspace.work() + keyspace.slice_steps();
  const StandingsEditor editor(member, prefix);
  while (!queues_.empty() && keyspace.work() < enough) {
    keyspace.CountWork(1);
    Queue* queue = keyspace.Find<Queue>(*queues_.begin()).value_or(nullptr);
    const auto edit = [&](Queue::Handle task) {
      const std::string_view payload = queue->record(task).payload();
      keyspace.CountWork(1 + payload.size() / kPayloadBytesPerStep);
      if (const std::optional<std::string> edited = editor.WithoutMember(payload)) {
        queue->SetPayload(task, *edited);
      }
      return keyspace.work() < enough;
    };
    cursor_ = queue == nullptr ? 0 : queue->Scan(cursor_, edit);
    if (cursor_ == 0) queues_.erase(queues_.begin());
  }
}

}  // namespace rung

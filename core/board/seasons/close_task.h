// The task that announces a season's close.
//
// Its payload names the season by board and id, and the board may be deleted or renamed while a
// worker holds it. So the keyspace records each such task under those two names, and until the task
// is finished, no other season takes them. A league's tasks carry their standings, and need none of
// that.
//
// A season closes when its end and its grace have passed, whichever command or timer comes upon
// that first. So changes to the queue are time's work, and no command has the queue in its scope
// for their sake. The right to use the queue is checked when the board's settings name it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/time.h"

namespace rung {

class Keyspace;

// Returns the task's id. Fails if `queue` names a key of another type, or a queue that is full. It
// may drop an expired key, which ends the life of every view of a key's name.
absl::StatusOr<std::string> ScheduleForClose(Keyspace& keyspace, std::string_view queue,
                                             std::string_view payload, WallTime due);

// Returns false if `queue` names a key of another type. It too may drop an expired key.
bool PauseCloseQueue(Keyspace& keyspace, std::string_view queue);

struct CloseTask {
  // Fails as ScheduleForClose does.
  static absl::StatusOr<CloseTask> Schedule(Keyspace& keyspace, std::string_view queue,
                                            std::string_view board, std::string_view season,
                                            WallTime due);
  // The task whose payload has these names, if there is one still to finish.
  static std::optional<CloseTask> FindUnfinished(Keyspace& keyspace, std::string_view board,
                                                 std::string_view season);

  // Pending, leased or dead: a dead letter can still be redriven.
  bool IsUnfinished(Keyspace& keyspace) const;
  // Does nothing unless it is pending.
  void MakeDue(Keyspace& keyspace) const;
  // Has its later deliveries name the season as it is now called. Does nothing if it is finished.
  void Readdress(Keyspace& keyspace, std::string_view board, std::string_view season) const;

  std::string Encode() const;
  static CloseTask Decode(std::string_view bytes);

  bool operator==(const CloseTask&) const = default;

  std::string queue;
  std::string id;
};

}  // namespace rung

// When a scheduled backup was last saved. It is stored, so that the alert on it outlasts a restart.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "core/base/bytes.h"
#include "core/keyspace/command.h"

namespace rung {

struct LastBackup {
  static std::optional<LastBackup> In(Keyspace& keyspace) {
    const std::string* row = keyspace.last_backup().rows().Find("");
    if (row == nullptr) return std::nullopt;
    ByteReader in(*row);
    return LastBackup{WallTime(Duration(in.Signed())), Duration(in.Signed())};
  }

  WallTime time;
  Duration interval{0};  // Until the next is due. Zero: none is.
};

struct RecordBackup {
  static constexpr CommandInfo kInfo{"RecordBackup", Role::kAdmin, Growth::kNone,
                                     Auditing::kKeyEvents};
  static constexpr bool kWholeServer = true;
  using Result = std::monostate;

  absl::StatusOr<Result> Run(Keyspace& keyspace) const {
    if (interval < Duration::zero() || interval > std::chrono::days(366)) {
      return absl::InvalidArgumentError("interval is out of range; give 0 to 366 days");
    }
    ByteWriter row;
    row.Signed(keyspace.now().wall.time_since_epoch().count()).Signed(interval.count());
    keyspace.last_backup().Put("", row.view());
    return Result{};
  }

  Duration interval;
};

}  // namespace rung

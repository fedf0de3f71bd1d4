// Protobuf's Duration and Timestamp, written with no object for them.
#pragma once

#include <google/protobuf/duration.pb.h>

#include "core/base/time.h"
#include "service/api/convert.h"
#include "service/api/wire/wire_writer.h"

namespace rung::service {

// A Timestamp has the same fields as a Duration. No time or span here is negative.
inline void WriteSpan(int field, Duration span, WireWriter& out) {
  google::protobuf::Duration parts;
  SetDuration(span, parts);
  out.Nested(field, [&] {
    out.Integer(google::protobuf::Duration::kSecondsFieldNumber, parts.seconds());
    out.Integer(google::protobuf::Duration::kNanosFieldNumber, parts.nanos());
  });
}

inline void WriteTime(int field, WallTime time, WireWriter& out) {
  WriteSpan(field, time.time_since_epoch(), out);
}

}  // namespace rung::service

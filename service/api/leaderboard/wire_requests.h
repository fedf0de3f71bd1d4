// The busiest requests, read straight from their bytes. A field that is not read here sends the
// request the general way, through Protobuf.
#pragma once

#include "core/board/scores/read_commands.h"
#include "core/board/scores/score_commands.h"
#include "core/board/scores/shared_top_n.h"
#include "service/api/wire/wire_reader.h"

namespace rung::service {

AddScore ReadScore(WireReader& in, google::protobuf::Arena& arena);
SharedTopN ReadTop(WireReader& in, google::protobuf::Arena& arena);
RankMember ReadRank(WireReader& in, google::protobuf::Arena& arena);

}  // namespace rung::service

#include "service/api/methods.h"

namespace rung::service {

void AddLeaderboardMethods(MethodTable& /*methods*/) {}

}  // namespace rung::service

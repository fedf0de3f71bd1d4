#include "service/api/leaderboard/methods.h"

#include "service/api/methods.h"

namespace rung::service {

void AddLeaderboardMethods(MethodTable& methods) {
  AddScoreMethods(methods);
  AddRankingMethods(methods);
  AddGroupMethods(methods);
  AddManagementMethods(methods);
  AddModerationMethods(methods);
}

}  // namespace rung::service

// LeaderboardService, by subject: each request as a command, and each result as a response.
#pragma once

#include "service/api/method_table.h"

namespace rung::service {

void AddScoreMethods(MethodTable& methods);
void AddRankingMethods(MethodTable& methods);
void AddGroupMethods(MethodTable& methods);
void AddManagementMethods(MethodTable& methods);
void AddModerationMethods(MethodTable& methods);

}  // namespace rung::service

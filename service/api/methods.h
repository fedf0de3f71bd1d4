// The adapters, one folder each.
#pragma once

#include "service/api/method_table.h"

namespace rung::service {

void AddAdminMethods(MethodTable& methods);
void AddLeaderboardMethods(MethodTable& methods);
void AddQueueMethods(MethodTable& methods);
// SetService, SortedSetService and KeyService.
void AddSetMethods(MethodTable& methods);
// Batches can hold the methods that are in the table by then.
void AddBatchMethods(MethodTable& methods);

inline void AddAllMethods(MethodTable& methods) {
  AddAdminMethods(methods);
  AddLeaderboardMethods(methods);
  AddQueueMethods(methods);
  AddSetMethods(methods);
  AddBatchMethods(methods);
}

}  // namespace rung::service

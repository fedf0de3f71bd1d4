// The adapters, one for each service.
#pragma once

#include "service/api/method_table.h"

namespace rung::service {

class ClusterView;

// `cluster` is null on a lone server.
void AddAdminMethods(MethodTable& methods, const ClusterView* cluster);
void AddLeaderboardMethods(MethodTable& methods);
void AddQueueMethods(MethodTable& methods);
void AddSetMethods(MethodTable& methods);
void AddSortedSetMethods(MethodTable& methods);
void AddKeyMethods(MethodTable& methods);
// Batches can hold the methods that are in the table by then.
void AddBatchMethods(MethodTable& methods);

inline void AddAllMethods(MethodTable& methods, const ClusterView* cluster) {
  AddAdminMethods(methods, cluster);
  AddLeaderboardMethods(methods);
  AddQueueMethods(methods);
  AddSetMethods(methods);
  AddSortedSetMethods(methods);
  AddKeyMethods(methods);
  AddBatchMethods(methods);
}

}  // namespace rung::service

// The parts of QueueService.
#pragma once

#include "service/api/method_table.h"

namespace rung::service {

void AddTaskMethods(MethodTable& methods);
void AddLeaseMethods(MethodTable& methods);
void AddCompletionMethods(MethodTable& methods);
void AddQueueControlMethods(MethodTable& methods);

}  // namespace rung::service

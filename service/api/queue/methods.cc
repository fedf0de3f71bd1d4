#include "service/api/methods.h"

#include "service/api/queue/methods.h"

namespace rung::service {

void AddQueueMethods(MethodTable& methods) {
  AddTaskMethods(methods);
  AddLeaseMethods(methods);
  AddCompletionMethods(methods);
  AddQueueControlMethods(methods);
}

}  // namespace rung::service

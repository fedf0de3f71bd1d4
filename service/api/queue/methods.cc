#include "service/api/methods.h"

namespace rung::service {

void AddQueueMethods(MethodTable& /*methods*/) {}

}  // namespace rung::service

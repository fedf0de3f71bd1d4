#include "service/api/methods.h"

namespace rung::service {

void AddSetMethods(MethodTable& /*methods*/) {}

}  // namespace rung::service

#include "service/api/methods.h"

namespace rung::service {

void AddAdminMethods(MethodTable& /*methods*/) {}

}  // namespace rung::service

#include "service/api/methods.h"

#include "service/api/sets/shared.h"

namespace rung::service {

void AddSetMethods(MethodTable& methods) {
  AddSetService(methods);
  AddSortedSetService(methods);
  AddKeyService(methods);
}

}  // namespace rung::service

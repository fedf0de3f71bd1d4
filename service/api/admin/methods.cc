#include "service/api/methods.h"

#include "service/api/admin/backup_stream.h"

namespace rung::service {

void AddAdminMethods(MethodTable& methods) { methods.AddStream<BackupStream>(); }

}  // namespace rung::service

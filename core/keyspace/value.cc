#include "core/keyspace/value.h"

#include "absl/strings/str_format.h"
#include "core/keyspace/keyspace.h"

namespace rung {

std::string_view Value::name() const {
  return staged() ? std::string_view() : keyspace_.names_.key(name_handle_);
}

void Value::LogPut(Table table, std::string_view key, std::string_view value) {
  keyspace_.Log(*this, {table, key, value});
}

void Value::LogErase(Table table, std::string_view key) { keyspace_.Log(*this, {table, key}); }

void Value::Touch() { keyspace_.Touch(*this); }

absl::Status Value::Malformed(const Row& row) const {
  return absl::DataLossError(absl::StrFormat("a row in table %d of the %s \"%s\" is malformed",
                                             row.table, TypeName(type_), name()));
}

}  // namespace rung

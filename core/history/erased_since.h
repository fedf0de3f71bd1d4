// Keeps members that were erased after a restore's moment out of the key that it brings back.
#pragma once

#include <deque>
#include <string>

#include "core/keyspace/keyspace.h"

namespace rung {

// Returns whether to keep a row that is about to be loaded. A close task's payload may lose some of
// its standings, and then the row points into `edited`.
bool SiftErased(Row& row, const Value& value, Staging& staging, const Erasures& erasures,
                std::deque<std::string>& edited);

// For members whose rows were loaded before they were erased. The value must have its name.
void ForgetErasedMeanwhile(Value& value, Staging& staging, Keyspace& keyspace);

}  // namespace rung

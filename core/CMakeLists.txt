rung_library(rung_core
  SOURCES */*.cc
  LINK absl::btree absl::flat_hash_map absl::flat_hash_set absl::function_ref absl::hash
       absl::inlined_vector absl::statusor absl::str_format absl::strings absl::time)
# The tree gains a tenth from having its loops vectorized.
target_compile_options(rung_core PRIVATE $<$<CONFIG:Release>:-O3>)

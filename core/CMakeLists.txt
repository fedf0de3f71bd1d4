find_package(nlohmann_json REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)

rung_library(rung_core
  SOURCES */*.cc */*/*.cc
  LINK absl::btree absl::cord absl::flat_hash_map absl::flat_hash_set absl::function_ref absl::hash
       absl::inlined_vector absl::statusor absl::str_format absl::strings absl::time
       nlohmann_json::nlohmann_json PkgConfig::xxhash)
# The tree gains a tenth from having its loops vectorized.
target_compile_options(rung_core PRIVATE $<$<CONFIG:Release>:-O3>)
# A whole folder is one unit, and GCC would stop inlining long before it came to the hot paths.
target_compile_options(rung_core PRIVATE
  $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=300 --param=max-inline-insns-auto=60>)
# With that much inlining, GCC 12 takes a short string that was moved for an uninitialized one.
target_compile_options(rung_core PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

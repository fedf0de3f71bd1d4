find_package(CLI11 REQUIRED)
pkg_check_modules(bench_hiredis REQUIRED IMPORTED_TARGET hiredis)

rung_program(rung-bench
  SOURCES *.cc
  LINK rung_messages absl::str_format CLI11::CLI11 PkgConfig::bench_hiredis PkgConfig::grpc
       PkgConfig::jemalloc)
target_compile_definitions(rung-bench PRIVATE RUNG_VERSION="${PROJECT_VERSION}")

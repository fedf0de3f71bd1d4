find_package(CLI11 REQUIRED)
pkg_check_modules(bench_hiredis REQUIRED IMPORTED_TARGET hiredis)

rung_program(rung-bench
  SOURCES *.cc
  LINK rung_cli_credentials rung_cli_text PkgConfig::bench_hiredis PkgConfig::jemalloc)
target_compile_definitions(rung-bench PRIVATE RUNG_VERSION="${PROJECT_VERSION}")

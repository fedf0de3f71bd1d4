if(RUNG_TESTS)
  find_package(benchmark REQUIRED)
  rung_program(board_bench SOURCES *.cc LINK rung_core benchmark::benchmark PkgConfig::jemalloc)
endif()

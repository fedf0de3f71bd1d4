if(RUNG_TESTS)
  pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
  rung_program(queue_load
    SOURCES *.cc
    LINK rung::client absl::strings absl::synchronization PkgConfig::hiredis PkgConfig::jemalloc)
endif()

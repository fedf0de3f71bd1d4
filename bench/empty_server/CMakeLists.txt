if(RUNG_TESTS)
  rung_program(empty_server SOURCES *.cc LINK absl::synchronization PkgConfig::grpc PkgConfig::jemalloc)
endif()

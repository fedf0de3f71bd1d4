if(RUNG_TESTS)
  rung_program(empty_server SOURCES *.cc LINK PkgConfig::grpc PkgConfig::jemalloc)
endif()

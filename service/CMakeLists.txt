find_package(prometheus-cpp REQUIRED)
pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET GLOBAL jemalloc)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
find_library(GRPC_REFLECTION grpc++_reflection REQUIRED)

add_subdirectory(engine)

rung_library(rung_metrics SOURCES metrics/*.cc LINK rung_engine prometheus-cpp::pull)
rung_library(rung_api
  SOURCES api/*.cc api/*/*.cc
  LINK rung_engine rung_messages rung_metrics PkgConfig::xxhash)
rung_library(rung_grpc SOURCES grpc/*.cc LINK rung_api ${GRPC_REFLECTION} PkgConfig::grpc)

add_subdirectory(resp)

rung_program(rungd SOURCES *.cc LINK rung_grpc rung_resp spdlog::spdlog)
target_compile_definitions(rungd PRIVATE RUNG_VERSION="${PROJECT_VERSION}")
if(NOT RUNG_SANITIZE)
  target_link_libraries(rungd PRIVATE PkgConfig::jemalloc)
endif()

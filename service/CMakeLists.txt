find_package(OpenSSL REQUIRED)
find_package(prometheus-cpp REQUIRED)
pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET GLOBAL jemalloc)
find_library(GRPC_REFLECTION grpc++_reflection REQUIRED)

rung_library(rung_logging SOURCES log/*.cc LINK absl::str_format absl::time spdlog::spdlog)
rung_library(rung_net SOURCES net/*.cc LINK rung_logging absl::flat_hash_map absl::statusor)
rung_library(rung_access SOURCES access/*.cc LINK rung_core rung_logging OpenSSL::SSL)

add_subdirectory(engine)
rung_library(rung_cluster SOURCES cluster/*.cc LINK rung_engine absl::synchronization)

rung_library(rung_metrics SOURCES metrics/*.cc LINK rung_cluster prometheus-cpp::core)
rung_library(rung_api
  SOURCES api/*.cc api/*/*.cc
  LINK rung_engine rung_messages rung_metrics)
target_compile_definitions(rung_api PRIVATE RUNG_VERSION="${PROJECT_VERSION}")
rung_library(rung_grpc
  SOURCES calls/*.cc grpc/*.cc
  LINK rung_access rung_api rung_health_messages rung_net absl::synchronization
       ${GRPC_REFLECTION} PkgConfig::grpc)

add_subdirectory(http)
add_subdirectory(resp)

rung_program(rungd SOURCES *.cc LINK rung_grpc rung_http rung_resp)
target_compile_definitions(rungd PRIVATE RUNG_VERSION="${PROJECT_VERSION}")
if(NOT RUNG_SANITIZE)
  target_link_libraries(rungd PRIVATE PkgConfig::jemalloc)
  target_compile_definitions(rungd PRIVATE RUNG_JEMALLOC)
endif()

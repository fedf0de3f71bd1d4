find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Protobuf REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

# What needs no server, and so no gRPC.
rung_library(rung_cli_text
  SOURCES text/*.cc
  LINK absl::str_format absl::strings absl::time PkgConfig::utf8proc protobuf::libprotobuf)
rung_library(rung_cli_files
  SOURCES files/*.cc
  LINK rung_cli_text rung_core rung_messages nlohmann_json::nlohmann_json ${CSV_LIBRARY})

# Shared with rung-bench.
rung_library(rung_cli_credentials
  SOURCES credentials/*.cc
  LINK rung::client CLI11::CLI11)

rung_program(rung
  SOURCES main.cc frame/*.cc backup/*.cc board/*.cc demo/*.cc
          import_redis/*.cc keys/*.cc queue/*.cc
          status/*.cc
  LINK rung_cli_credentials rung_cli_files rung_storage CLI11::CLI11 PkgConfig::hiredis)
target_compile_definitions(rung PRIVATE RUNG_VERSION="${PROJECT_VERSION}")

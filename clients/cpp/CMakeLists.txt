include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
find_package(Protobuf REQUIRED)

set(generated ${CMAKE_BINARY_DIR}/generated/rung)
set(proto_folder ${PROJECT_SOURCE_DIR}/proto/rung/v1)
file(GLOB protos CONFIGURE_DEPENDS ${proto_folder}/*.proto)
add_custom_command(
  OUTPUT ${generated}/rpcs.h
  COMMAND ${CMAKE_COMMAND} -DPROTOS=${proto_folder} -DOUTPUT=${generated}/rpcs.h
    -P ${CMAKE_CURRENT_SOURCE_DIR}/cmake/list_rpcs.cmake
  DEPENDS ${protos} cmake/list_rpcs.cmake)
add_custom_target(rung_rpcs DEPENDS ${generated}/rpcs.h)

rung_library(rung_client
  SOURCES src/*.cc src/worker/*.cc
  LINK rung_messages absl::cord absl::statusor absl::str_format absl::strings PkgConfig::grpc
       Threads::Threads)
add_library(rung::client ALIAS rung_client)
add_dependencies(rung_client rung_rpcs)
target_compile_features(rung_client PUBLIC cxx_std_20)
target_include_directories(rung_client PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

# Only `cmake --install build --component client` installs these, so the Debian package has none.
set(component COMPONENT client EXCLUDE_FROM_ALL)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/rung)
set(version_file ${CMAKE_CURRENT_BINARY_DIR}/rung-config-version.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY SameMinorVersion)
set_target_properties(rung_client PROPERTIES EXPORT_NAME client)
set_target_properties(rung_messages PROPERTIES EXPORT_NAME messages)

install(TARGETS rung_client rung_messages EXPORT rung-targets ARCHIVE ${component}
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/rung ${generated} TYPE INCLUDE ${component}
  FILES_MATCHING PATTERN *.h)
install(EXPORT rung-targets NAMESPACE rung:: DESTINATION ${package} ${component})
install(FILES cmake/rung-config.cmake ${version_file} DESTINATION ${package} ${component})

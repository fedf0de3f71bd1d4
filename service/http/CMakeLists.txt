find_package(nlohmann_json REQUIRED)

# The console's files are assembled into an object of their own, so a change to them compiles
# nothing. It bypasses the compiler's cache, which cannot see what .incbin reads.
set(bundle ${CMAKE_BINARY_DIR}/console)
add_custom_command(
  OUTPUT console_files.o
  COMMAND ${CMAKE_C_COMPILER} -c -Wa,-I${bundle} ${CMAKE_CURRENT_SOURCE_DIR}/console_files.s
    -o console_files.o
  DEPENDS console_files.s console_bundle
    ${bundle}/index.html ${bundle}/console.js ${bundle}/console.css ${bundle}/icon.svg
  VERBATIM)

# Of Boost, only Beast's parser is used, and only by request_parser.cc. It needs no library.
rung_library(rung_http SOURCES *.cc LINK rung_grpc nlohmann_json::nlohmann_json)
target_sources(rung_http PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/console_files.o)

# How every target of Rung's own code is declared:
#
#   rung_library(NAME SOURCES glob... LINK library...)
#   rung_program(NAME SOURCES glob... LINK library...)
#   rung_test(NAME SOURCES glob... LINK library...)
#
# The files of one folder compile as one translation unit, because parsing the headers of gRPC,
# Protobuf and GoogleTest costs more than compiling our code. So names in anonymous namespaces must
# be unique within a folder.

function(rung_configure_target name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${ARG_SOURCES})
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  target_sources(${name} PRIVATE ${sources})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${RUNG_UNITY} UNITY_BUILD_MODE GROUP)
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  target_compile_options(${name} PRIVATE
    -Wall -Wextra -Werror -Wno-missing-field-initializers -Wno-dangling-else
    # False alarms: the first from unity builds, the second inside GCC 12's own std::string.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage -Wno-restrict>
    $<$<CXX_COMPILER_ID:Clang>:-Wthread-safety>)
endfunction()

function(rung_library name)
  add_library(${name} STATIC)
  rung_configure_target(${name} ${ARGN})
endfunction()

function(rung_program name)
  add_executable(${name})
  rung_configure_target(${name} ${ARGN})
endfunction()

function(rung_test name)
  rung_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gmock_main)
  # Abseil seeds its hashes with an address. With that fixed, a seeded test's failure can be repeated.
  target_compile_options(${name} PRIVATE -fno-pie)
  target_link_options(${name} PRIVATE -no-pie)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  rung_label_tests(unit ${name})
endfunction()

# Gives tests a CTest label, and a target LABEL_tests that builds them.
function(rung_label_tests label)
  if(NOT TARGET ${label}_tests)
    add_custom_target(${label}_tests)
  endif()
  add_dependencies(${label}_tests ${ARGN})
  set_property(TEST ${ARGN} APPEND PROPERTY LABELS ${label})
endfunction()

cmake_minimum_required(VERSION 3.25)
project(rung VERSION 0.1.0 LANGUAGES C CXX)

option(RUNG_TESTS "Build the tests and benchmarks" ON)
option(RUNG_UNITY "Compile each folder as one translation unit" ON)
set(RUNG_SANITIZE "" CACHE STRING "A value for -fsanitize, such as address,undefined or thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

if(RUNG_SANITIZE)
  add_compile_options(-fsanitize=${RUNG_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${RUNG_SANITIZE})
endif()

find_package(absl REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
include(cmake/targets.cmake)

if(RUNG_TESTS)
  find_package(GTest REQUIRED)
  enable_testing()
endif()

foreach(folder proto core storage service cli tests/core tests/storage tests/service tests/cli bench)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

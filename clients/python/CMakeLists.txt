# Completes the package in build/python, where proto/ puts rung.v1. The sources are linked, not
# copied, so an edit needs no build.
set(package ${CMAKE_BINARY_DIR}/python/rung)
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS rung/*.py rung/_core rung/py.typed)
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

# Debian's Python modules load only in Debian's Python.
find_program(RUNG_PYTHON python3 HINTS /usr/bin REQUIRED)
file(GLOB inputs CONFIGURE_DEPENDS codegen/*.py ${PROJECT_SOURCE_DIR}/proto/rung/v1/*.proto)
add_custom_command(
  OUTPUT ${package}/types.py
  COMMAND ${RUNG_PYTHON} -B -m codegen --into ${package}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${inputs})
add_custom_target(python_package DEPENDS ${package}/types.py)
add_dependencies(python_package rung_messages)

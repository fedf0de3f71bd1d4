# Libraries that the benchmark preloads into rungd.
if(RUNG_TESTS)
  foreach(name IN ITEMS later_clock slow_disk)
    add_library(${name} MODULE)
    rung_configure_target(${name} SOURCES ${name}.cc)
    set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  endforeach()
endif()

# One program for each subject: container_test, board_test and so on.
file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cc)
list(TRANSFORM tests REPLACE "/.*" "" OUTPUT_VARIABLE subjects)
list(REMOVE_DUPLICATES subjects)

foreach(subject IN LISTS subjects)
  rung_test(${subject}_test SOURCES ${subject}/*.cc LINK rung_core)
endforeach()

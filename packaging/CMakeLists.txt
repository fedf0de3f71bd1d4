# What `cmake --install` installs, and the Debian package that `scripts/build deb` makes of it.

include(GNUInstallDirs)

install(TARGETS rung rungd rung-bench)
install(DIRECTORY ../proto/rung TYPE INCLUDE FILES_MATCHING PATTERN *.proto)
install(DIRECTORY ../docs ../examples TYPE DOC PATTERN __pycache__ EXCLUDE)
install(FILES ../README.md ../CHANGELOG.md TYPE DOC)
install(FILES ../LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY ../helm/rung/files/ DESTINATION ${CMAKE_INSTALL_DATADIR}/rung)
# systemd looks under lib/ on every architecture.
install(FILES rung.service rung-backup.service rung-backup.timer DESTINATION lib/systemd/system)
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME rung.conf)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Rung authors" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "server for game leaderboards and delayed tasks")
set(CPACK_PACKAGE_DESCRIPTION
  "Rung serves leaderboards, task queues, sets and sorted sets from memory, over
gRPC, HTTP and the Redis protocol, and keeps every acknowledged write on disk.
It has a web console.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "systemd-standalone-sysusers | systemd-sysusers, tzdata")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA debian/*)
include(CPack)

# CPack's own `package` target would build every test and benchmark first.
add_custom_target(deb COMMAND ${CMAKE_CPACK_COMMAND} WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(deb programs)

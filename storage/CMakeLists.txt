pkg_check_modules(libpq REQUIRED IMPORTED_TARGET GLOBAL libpq)

rung_library(rung_storage SOURCES *.cc */*.cc LINK rung_core Threads::Threads)
target_link_libraries(rung_storage PRIVATE PkgConfig::libpq)

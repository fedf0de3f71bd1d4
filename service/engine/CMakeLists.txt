rung_library(rung_engine SOURCES *.cc LINK rung_logging rung_storage)

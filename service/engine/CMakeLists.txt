rung_library(rung_engine SOURCES *.cc */*.cc LINK rung_logging rung_storage)

rung_test(storage_test SOURCES *.cc log/*.cc LINK rung_storage PkgConfig::rocksdb PkgConfig::xxhash)

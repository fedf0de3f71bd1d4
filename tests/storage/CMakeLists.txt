rung_test(storage_test SOURCES *.cc embedded/*.cc log/*.cc LINK rung_storage)
rung_label_tests(threaded storage_test)

rung_test(postgres_test SOURCES postgres/*.cc log/contract_test.cc
  LINK rung_storage PkgConfig::libpq)

rung_test(simulation_test SOURCES simulation/*.cc LINK rung_storage)

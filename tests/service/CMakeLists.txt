rung_test(engine_test SOURCES engine/*.cc LINK rung_engine)
rung_label_tests(threaded engine_test)
rung_test(resp_test SOURCES resp/*.cc LINK rung_resp_protocol)

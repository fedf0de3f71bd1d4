rung_test(engine_test SOURCES engine/*.cc LINK rung_engine)

find_package(nlohmann_json REQUIRED)

rung_test(client_test SOURCES *.cc LINK rung::client)
rung_label_tests(threaded client_test)
set_tests_properties(client_test PROPERTIES
  ENVIRONMENT "TSAN_OPTIONS=suppressions=tests/e2e/tsan.supp")

# Runs the scenarios in tests/e2e/clients.
rung_program(cpp_driver SOURCES driver/*.cc LINK rung::client nlohmann_json::nlohmann_json)
target_compile_options(cpp_driver PRIVATE -O0)

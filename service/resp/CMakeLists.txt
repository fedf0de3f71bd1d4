# protocol/ reads and writes the wire format. session/ turns a client's bytes into requests for the
# engine and their results into replies, by way of the table in commands/. Only net/ sees Asio.
rung_library(rung_resp_protocol SOURCES protocol/*.cc LINK absl::statusor absl::str_format)
rung_library(rung_resp
  SOURCES commands/*.cc net/*.cc session/*.cc
  LINK rung_access rung_engine rung_metrics rung_net rung_resp_protocol)
target_compile_definitions(rung_resp PRIVATE RUNG_VERSION="${PROJECT_VERSION}")

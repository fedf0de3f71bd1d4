# Writes the header that gives each request's type its response's.
#
#   cmake -DPROTOS=FOLDER -DOUTPUT=FILE -P list_rpcs.cmake

file(GLOB protos ${PROTOS}/*.proto)
foreach(proto IN LISTS protos)
  cmake_path(GET proto STEM name)
  string(APPEND includes "#include \"rung/v1/${name}.pb.h\"\n")

  file(READ ${proto} text)
  string(REGEX MATCHALL "\n +rpc [^;{]+" rpcs "${text}")
  foreach(rpc IN LISTS rpcs)
    if(rpc MATCHES "^[^(]+\\(stream ")
      continue()  # The batcher and the worker drive these.
    elseif(NOT rpc MATCHES "\\(([A-Za-z0-9]+)\\) returns \\((stream )?([A-Za-z0-9]+)\\)")
      message(FATAL_ERROR "Cannot read this RPC of ${proto}:${rpc}")
    endif()
    set(streams false)
    if(CMAKE_MATCH_2)
      set(streams true)
    endif()
    string(APPEND traits "template <>
struct RpcOf<v1::${CMAKE_MATCH_1}> {
  using Response = v1::${CMAKE_MATCH_3};
  static constexpr bool kStreams = ${streams};
};
")
  endforeach()
endforeach()

file(WRITE ${OUTPUT} "// Generated from the protos. Do not edit.
#pragma once

${includes}
namespace rung {

template <typename Request>
struct RpcOf {};

${traits}
}  // namespace rung
")

# Writes the header that gives each request's type its response's.
#
#   cmake -DPROTOS=FOLDER -DOUTPUT=FILE -P list_rpcs.cmake

file(GLOB protos ${PROTOS}/*.proto)
foreach(proto IN LISTS protos)
  cmake_path(GET proto STEM name)
  string(APPEND includes "#include \"rung/v1/${name}.pb.h\"\n")

  file(READ ${proto} text)
  # A stream has a second word between its brackets, and so does not match.
  set(type "\\(([A-Za-z0-9]+)\\)")
  set(unary "\n +rpc [A-Za-z0-9]+${type} returns ${type}")
  string(REGEX MATCHALL "${unary}" rpcs "${text}")
  foreach(rpc IN LISTS rpcs)
    string(REGEX REPLACE "${unary}"
      "template <>\nstruct UnaryRpc<v1::\\1> {\n  using Response = v1::\\2;\n};\n" trait "${rpc}")
    string(APPEND traits "${trait}")
  endforeach()
endforeach()

file(WRITE ${OUTPUT} "// Generated from the protos. Do not edit.
#pragma once

${includes}
namespace rung {

template <typename Request>
struct UnaryRpc {};

${traits}
}  // namespace rung
")

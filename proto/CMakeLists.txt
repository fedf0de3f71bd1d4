find_package(Protobuf REQUIRED)
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET GLOBAL grpc++)
find_program(GRPC_PYTHON_PLUGIN grpc_python_plugin REQUIRED)

set(out ${CMAKE_BINARY_DIR}/generated)
set(python_out ${CMAKE_BINARY_DIR}/python)
file(MAKE_DIRECTORY ${out} ${python_out})

file(GLOB protos CONFIGURE_DEPENDS rung/v1/*.proto)
foreach(proto IN LISTS protos)
  cmake_path(GET proto STEM name)
  set(stem ${out}/rung/v1/${name})
  add_custom_command(
    OUTPUT ${stem}.pb.cc ${stem}.pb.h
    COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} ${proto}
      --cpp_out=${out} --python_out=${python_out} --pyi_out=${python_out}
      --plugin=protoc-gen-grpc_python=${GRPC_PYTHON_PLUGIN} --grpc_python_out=${python_out}
    DEPENDS ${proto})
  list(APPEND messages ${stem}.pb.cc)
endforeach()

add_library(rung_messages STATIC ${messages})
target_include_directories(rung_messages SYSTEM PUBLIC $<BUILD_INTERFACE:${out}>)
target_link_libraries(rung_messages PUBLIC protobuf::libprotobuf)

# The messages of the standard health service.
find_path(GRPC_PROTOS grpc/health/v1/health.proto PATHS /usr/share/grpc-proto REQUIRED)
add_custom_command(
  OUTPUT ${out}/grpc/health/v1/health.pb.cc ${out}/grpc/health/v1/health.pb.h
  COMMAND protobuf::protoc -I ${GRPC_PROTOS} grpc/health/v1/health.proto --cpp_out=${out})
add_library(rung_health_messages OBJECT ${out}/grpc/health/v1/health.pb.cc)
target_include_directories(rung_health_messages SYSTEM PRIVATE ${out})

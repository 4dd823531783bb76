# Gives the target onnx_proto: ONNX's own, or one compiled from its .proto file.

set(PQ_ONNX_PROTO "" CACHE FILEPATH "onnx-ml.proto, to use in place of ONNX's library")

if(NOT PQ_ONNX_PROTO)
  # Only its own package knows what a recent protobuf needs, and Debian's has none.
  find_package(Protobuf CONFIG QUIET)
  if(NOT Protobuf_FOUND)
    find_package(Protobuf REQUIRED)
  endif()
  find_package(ONNX REQUIRED CONFIG)
  if(NOT TARGET onnx_proto)
    # These are the names of a recent ONNX, which does not pass protobuf on.
    target_link_libraries(ONNX::onnx_proto INTERFACE protobuf::libprotobuf)
    add_library(onnx_proto ALIAS ONNX::onnx_proto)
  endif()
  return()
endif()

find_package(Protobuf REQUIRED)
set(root ${CMAKE_CURRENT_BINARY_DIR}/proto)
file(READ ${PQ_ONNX_PROTO} text)
string(REPLACE "option optimize_for = LITE_RUNTIME;" "" text "${text}")
file(CONFIGURE OUTPUT ${root}/onnx/onnx-ml.proto CONTENT "${text}" @ONLY)
file(CONFIGURE OUTPUT ${root}/onnx/onnx_pb.h CONTENT "#include <onnx/onnx-ml.pb.h>\n")
add_custom_command(
  OUTPUT ${root}/onnx/onnx-ml.pb.cc ${root}/onnx/onnx-ml.pb.h
  COMMAND protobuf::protoc -I${root} --cpp_out=${root} ${root}/onnx/onnx-ml.proto
  DEPENDS ${root}/onnx/onnx-ml.proto)
add_library(onnx_proto STATIC ${root}/onnx/onnx-ml.pb.cc)
target_include_directories(onnx_proto PUBLIC ${root})
target_link_libraries(onnx_proto PUBLIC protobuf::libprotobuf)

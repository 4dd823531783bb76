# Finds LLVM, MLIR and lld, and offers them as the targets PQMlir and PQLld.

# By default they lie beside the compiler.
file(REAL_PATH ${CMAKE_CXX_COMPILER} compiler)
cmake_path(SET prefix NORMALIZE ${compiler}/../..)
set(PQ_LLVM_ROOT ${prefix} CACHE PATH "Where LLVM 22 is installed")
find_package(LLVM 22.1 REQUIRED CONFIG HINTS ${PQ_LLVM_ROOT} /usr/lib/llvm-22)

# The CMake packages of MLIR and lld would bring in all of the shared LLVM.
find_path(MLIR_INCLUDE_DIRS mlir/IR/BuiltinOps.h HINTS ${LLVM_INCLUDE_DIRS} REQUIRED)
find_program(PQ_MLIR_TBLGEN mlir-tblgen HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
find_library(PQ_MLIR_LIBRARY MLIR HINTS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH)

add_library(PQMlir INTERFACE)
# CMake exports no plain path inside the tree, where a conda environment may lie.
target_include_directories(PQMlir SYSTEM INTERFACE
  "$<1:${LLVM_INCLUDE_DIRS}>" "$<1:${MLIR_INCLUDE_DIRS}>"
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/generated>)
target_include_directories(PQMlir INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)

if(PQ_MLIR_LIBRARY AND TARGET LLVM AND NOT PQ_STATIC_LLVM)
  target_link_libraries(PQMlir INTERFACE ${PQ_MLIR_LIBRARY} LLVM)
else()
  include(${CMAKE_CURRENT_LIST_DIR}/StaticLlvm.cmake)
endif()

add_library(PQLld INTERFACE)
foreach(part COFF ELF MachO Wasm Common)
  find_library(PQ_LLD_${part} lld${part} HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
  target_link_libraries(PQLld INTERFACE ${PQ_LLD_${part}})
endforeach()
foreach(compression ZLIB::ZLIB zstd::libzstd_shared)
  target_link_libraries(PQLld INTERFACE $<TARGET_NAME_IF_EXISTS:${compression}>)
endforeach()
target_link_libraries(PQLld INTERFACE PQMlir ${lld_components})

add_custom_target(PQGenerated)

# pq_tablegen(SOURCE.td OUTPUT FLAGS...) writes OUTPUT where it can be included
# by its path from the top of the tree.
function(pq_tablegen source output)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(path ${PROJECT_BINARY_DIR}/generated/${folder}/${output})
  get_filename_component(parent ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(
    OUTPUT ${path}
    COMMAND ${PQ_MLIR_TBLGEN} ${ARGN} ${includes}
            -I${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${source}
            --write-if-changed -o ${path} -d ${path}.d
    DEPENDS ${source}
    DEPFILE ${path}.d
    COMMENT "Generating ${folder}/${output}")
  string(MAKE_C_IDENTIFIER "generate_${folder}_${output}" target)
  add_custom_target(${target} DEPENDS ${path})
  add_dependencies(PQGenerated ${target})
endfunction()

# The same for STEM.h.inc and STEM.cpp.inc, from -gen-KIND-decls and -defs.
function(pq_tablegen_classes source stem kind)
  pq_tablegen(${source} ${stem}.h.inc -gen-${kind}-decls ${ARGN})
  pq_tablegen(${source} ${stem}.cpp.inc -gen-${kind}-defs ${ARGN})
endfunction()

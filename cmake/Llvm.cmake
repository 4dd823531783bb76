# Finds LLVM and MLIR, and offers them as the target PQMlir.

set(PQ_LLVM_ROOT /usr/lib/llvm-22 CACHE PATH "Where LLVM 22 is installed")
find_package(MLIR REQUIRED CONFIG HINTS ${PQ_LLVM_ROOT}/lib/cmake/mlir)

add_library(PQMlir INTERFACE)
target_include_directories(PQMlir SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS}
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/generated>)
target_include_directories(PQMlir INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(PQMlir INTERFACE MLIR LLVM)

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
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${ARGN} ${includes}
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

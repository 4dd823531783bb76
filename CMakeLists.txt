cmake_minimum_required(VERSION 3.25)

# Clang 22 builds the precompiled MLIR headers several times faster than GCC.
if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(CMAKE_C_COMPILER NAMES clang-22 clang)
  find_program(CMAKE_CXX_COMPILER NAMES clang++-22 clang++)
endif()

project(posit-quantize VERSION 0.1.0 LANGUAGES C CXX)

option(PQ_BUILD_TESTS "Build the tests" ON)
option(PQ_BUILD_PYTHON "Build the Python package" OFF)
option(PQ_STATIC_LLVM "Link only the parts of LLVM and MLIR that are used" OFF)
option(PQ_SANITIZE "Build with assertions, ASan and UBSan, and link the fuzzers" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Contraction is off so that a plan does not depend on how the tool was built.
add_compile_options(-Wall -Wextra -Wno-unused-parameter -ffp-contract=off)
if(NOT APPLE)
  add_link_options(-fuse-ld=lld LINKER:--gc-sections)
endif()

include(cmake/Llvm.cmake)
add_subdirectory(runtime)
include(cmake/Sanitize.cmake)
include(cmake/Components.cmake)
include(cmake/Onnx.cmake)

add_custom_target(check-layers ALL COMMENT "Checking the order of the folders"
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}
          -P ${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake
  VERBATIM)

add_subdirectory(support)
add_subdirectory(dialect)
add_subdirectory(importer)
add_subdirectory(quantizer)
add_subdirectory(codegen)
add_subdirectory(data)
add_subdirectory(exporter)
add_subdirectory(execution)
add_subdirectory(eval)
add_subdirectory(report)
add_subdirectory(driver)
add_subdirectory(tools)
add_subdirectory(scripts/tidy-scope)

if(PQ_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(NOT SKBUILD)
  include(cmake/Install.cmake)
endif()

if(PQ_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

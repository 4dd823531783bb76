add_library(PQRuntime STATIC
  lib/Arrays8.cpp
  lib/Avx2.cpp
  lib/CInterface.cpp
  lib/EntryPoints.cpp
  lib/Exponential.cpp
  lib/Quire.cpp
  lib/Trigonometric.cpp
  lib/Wide.cpp)
set_target_properties(PQRuntime PROPERTIES OUTPUT_NAME posit-runtime)
target_include_directories(PQRuntime PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_options(PQRuntime PRIVATE
  -ffreestanding -fno-exceptions -fno-rtti -fno-stack-protector
  -ffunction-sections -fdata-sections)

# Detection needs a loader that resolves indirect functions, as glibc's does.
include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ limits.h PQ_HAS_GLIBC)
if(PQ_HAS_GLIBC AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_compile_definitions(PQRuntime PRIVATE POSIT_DETECT_AVX2)
endif()

# For JITs that load their symbols from shared libraries.
add_library(PQRuntimeShared SHARED $<TARGET_OBJECTS:PQRuntime>)
add_dependencies(PQRuntimeShared PQRuntime)
set_target_properties(PQRuntimeShared PROPERTIES
  OUTPUT_NAME posit-runtime LINKER_LANGUAGE C)

add_subdirectory(device)

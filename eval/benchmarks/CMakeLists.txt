add_executable(runtime-bench runtime_bench.cpp)
target_link_libraries(runtime-bench PRIVATE PQRuntime)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  find_package(Eigen3 REQUIRED NO_MODULE)
  add_library(kernel-peers MODULE KernelPeers.cpp)
  target_link_libraries(kernel-peers PRIVATE Eigen3::Eigen)
  # Python loads it, with no sanitizer's library.
  target_compile_options(kernel-peers PRIVATE
    -O3 -march=native -ffp-contract=fast -fno-sanitize=all)
  set_target_properties(kernel-peers PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()

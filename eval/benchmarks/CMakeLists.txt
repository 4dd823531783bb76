add_executable(runtime-bench runtime_bench.cpp)
target_link_libraries(runtime-bench PRIVATE PQRuntime)

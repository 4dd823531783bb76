add_subdirectory(Data)
add_subdirectory(benchmarks)

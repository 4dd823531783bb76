# Only scripts/lint builds this. clang-tidy supplies its symbols as it loads it.
add_library(tidy-scope MODULE EXCLUDE_FROM_ALL TidyScope.cpp)
target_include_directories(tidy-scope SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
set_target_properties(tidy-scope PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

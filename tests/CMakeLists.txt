add_subdirectory(fuzz)
add_subdirectory(unit)

add_test(NAME lit COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit -v
  --param build=${PROJECT_BINARY_DIR} --param llvm_tools=${LLVM_TOOLS_BINARY_DIR}
  ${CMAKE_CURRENT_SOURCE_DIR}/lit)

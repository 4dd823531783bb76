find_package(Eigen3 REQUIRED NO_MODULE)

pq_add_unit_tests(RuntimeTests
  ArithmeticTest.cpp
  ArrayTest.cpp
  ConvertTest.cpp
  QuireTest.cpp
  ValueTest.cpp
  XpositTest.cpp
  LINK PQRuntime PQOracle Eigen3::Eigen)

add_executable(RuntimeFromC FromC.c)
target_link_libraries(RuntimeFromC PRIVATE PQRuntime)
target_compile_options(RuntimeFromC PRIVATE -pedantic-errors)
set_target_properties(RuntimeFromC PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME Runtime.FromC COMMAND RuntimeFromC)

# On the cores with no FPU, any float arithmetic would be an undefined symbol.
function(pq_add_freestanding_test name flags)
  add_test(NAME Runtime.Freestanding.${name} COMMAND ${CMAKE_COMMAND}
    -DTOOLS=${LLVM_TOOLS_BINARY_DIR} -DRUNTIME=${PROJECT_SOURCE_DIR}/runtime
    -DFLAGS=${flags} -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/${name}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/CheckFreestanding.cmake)
endfunction()

pq_add_freestanding_test(rv32imc "--target=riscv32-unknown-elf -march=rv32imc -O2")
pq_add_freestanding_test(cortex-m3 "--target=thumbv7m-none-eabi -mcpu=cortex-m3 -O2")
pq_add_freestanding_test(x86-64 "--target=x86_64-linux-gnu -DPOSIT_DETECT_AVX2 -O2")

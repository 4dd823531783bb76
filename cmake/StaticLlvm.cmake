# Gives PQMlir the archives of MLIR and LLVM, of which the linker takes what is used.

find_library(PQ_MLIR_IR MLIRIR HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
cmake_path(GET PQ_MLIR_IR PARENT_PATH folder)
file(GLOB archives ${folder}/libMLIR*.a)

set(backends AArch64 ARM RISCV WebAssembly X86)
set(skipped ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM skipped ${backends})
set(components Coroutines FrontendOpenMP IRReader Linker OrcJIT Passes)
foreach(backend IN LISTS backends)
  foreach(part AsmParser CodeGen Disassembler)
    list(APPEND components ${backend}${part})
  endforeach()
endforeach()
set(lld_components DebugInfoPDB DTLTO LibDriver LTO Option TextAPI WindowsDriver)
list(TRANSFORM components PREPEND LLVM)
list(TRANSFORM lld_components PREPEND LLVM)

# lld starts every back end that LLVM was built with, which would link them all.
set(stubs "")
foreach(backend IN LISTS skipped)
  foreach(part AsmParser AsmPrinter Disassembler Target TargetInfo TargetMC)
    string(APPEND stubs "void LLVMInitialize${backend}${part}(void) {}\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT SkippedBackends.c CONTENT "${stubs}")
add_library(PQSkipped STATIC
  ${PROJECT_BINARY_DIR}/SkippedBackends.c ${CMAKE_CURRENT_LIST_DIR}/NoManifests.cpp)
target_include_directories(PQSkipped SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})

target_link_libraries(PQMlir INTERFACE
  $<BUILD_INTERFACE:PQSkipped> ${archives} ${components})

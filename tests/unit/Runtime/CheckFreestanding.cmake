# Builds the library for one target, and fails if it needs a symbol that it does
# not define, or has writable data.
#
# Takes TOOLS (LLVM's programs), RUNTIME (the sources), FLAGS and OUTPUT.

separate_arguments(FLAGS)
file(GLOB sources ${RUNTIME}/lib/*.cpp)
file(REMOVE_RECURSE ${OUTPUT})
file(MAKE_DIRECTORY ${OUTPUT})

macro(run tool)
  execute_process(COMMAND ${TOOLS}/${tool} ${ARGN} WORKING_DIRECTORY ${OUTPUT}
    OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
endmacro()

run(clang++ ${FLAGS} -std=c++20 -Wall -Wextra -Werror -ffreestanding
  -nostdlibinc -fno-exceptions -fno-rtti -I${RUNTIME}/include -c ${sources})
file(GLOB objects ${OUTPUT}/*.o)
run(ld.lld -r -o library.elf ${objects})

run(llvm-nm --undefined-only library.elf)
if(output)
  message(FATAL_ERROR "the library needs symbols from outside:\n${output}")
endif()

run(llvm-readobj --sections library.elf)
if(output MATCHES "SHF_WRITE")
  message(FATAL_ERROR "the library has a writable section:\n${output}")
endif()

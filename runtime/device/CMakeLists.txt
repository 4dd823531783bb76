# Cross-compiles what runs beside a model in QEMU, and embeds it in the tool,
# which then needs no toolchain.

find_program(PQ_CLANG clang HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
find_program(PQ_LLD_LINK lld-link HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)

# The least that each family of cores has.
set(flags_arm --target=thumbv6m-none-eabi -mfloat-abi=soft)
set(flags_rv32 --target=riscv32-unknown-elf -march=rv32im -mabi=ilp32)
set(flags_rv64 --target=riscv64-unknown-elf -march=rv64im -mabi=lp64 -mcmodel=medany)
set(flags_rv64-linux --target=riscv64-linux-gnu -march=rv64im -mabi=lp64 -fno-pic)
set(flags_arm-linux --target=armv7a-linux-gnueabi -mfloat-abi=soft -marm -fno-pic)
set(flags_aarch64-linux --target=aarch64-linux-gnu -fno-pic)

set(flags_windows --target=x86_64-pc-windows-msvc)

set(embedded board.c board.h cortex-m.c riscv.c Harness.mjs
  ../web/index.html ../web/model.mjs)
list(TRANSFORM embedded PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)

# pq_embed_compiled(OUTPUT SOURCE FLAGS...)
function(pq_embed_compiled output source)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${output})
  # Bitcode records its source's path, which should not tell where the tree is.
  file(RELATIVE_PATH input ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  add_custom_command(
    OUTPUT ${path}
    COMMAND ${PQ_CLANG} -O2 -Wall ${ARGN} ${input} -o ${path} -MD -MF ${path}.d
    DEPENDS ${source}
    DEPFILE ${path}.d
    COMMENT "Compiling ${output}")
  set(embedded ${embedded} ${path} PARENT_SCOPE)
endfunction()

# pq_embed_objects(FAMILY SOURCES...) embeds FAMILY-STEM.o for each source.
function(pq_embed_objects family)
  foreach(source IN LISTS ARGN)
    get_filename_component(stem ${source} NAME_WE)
    set(standard -std=gnu11)
    if(source MATCHES "cpp$")
      set(standard -std=c++20)
    endif()
    pq_embed_compiled(${family}-${stem}.o ${source} ${flags_${family}} -c
      -ffreestanding -nostdlibinc -fno-stack-protector -ffunction-sections
      -fno-exceptions -fno-unwind-tables -I${CMAKE_CURRENT_SOURCE_DIR}/../include
      ${standard})
  endforeach()
  set(embedded ${embedded} PARENT_SCOPE)
endfunction()

pq_embed_objects(arm Harness.c board.c cortex-m.c)
pq_embed_objects(rv32 Harness.c board.c riscv.c)
pq_embed_objects(rv64 Harness.c board.c riscv.c)
pq_embed_objects(rv64-linux Harness.c)
pq_embed_objects(arm-linux Harness.c)
pq_embed_objects(aarch64-linux Harness.c)

pq_embed_objects(windows Harness.c)
list(POP_BACK embedded harness)
add_custom_command(
  OUTPUT Harness.exe
  COMMAND ${PQ_LLD_LINK} -lib -machine:x64 -out:kernel32.lib
          -def:${CMAKE_CURRENT_SOURCE_DIR}/kernel32.def
  COMMAND ${PQ_LLD_LINK} -entry:reset -subsystem:console -nodefaultlib -Brepro
          -export:harnessObserve -out:Harness.exe windows-Harness.o kernel32.lib
  DEPENDS ${harness} kernel32.def)
list(APPEND embedded ${CMAKE_CURRENT_BINARY_DIR}/Harness.exe)

# What stands in for posit hardware. Inlining folds the format into the library.
set(stand_in -c -std=c++20 -ffreestanding -nostdlibinc -fno-exceptions
  -fno-stack-protector -fno-unwind-tables -ffunction-sections
  -mllvm -inline-threshold=10000 -I${CMAKE_CURRENT_SOURCE_DIR}/../include
  -include ${CMAKE_CURRENT_SOURCE_DIR}/../lib/Quire.cpp)
macro(pq_embed_xposit family encoding width)
  pq_embed_compiled(${family}-${encoding}${width}.o XpositTrap.cpp ${stand_in}
    ${flags_${family}} -DXPOSIT_ENCODING=${encoding} -DXPOSIT_WIDTH=${width})
endmacro()
pq_embed_xposit(rv32 Phee 8)
pq_embed_xposit(rv32 Phee 16)
pq_embed_xposit(rv32 Phee 32)
pq_embed_xposit(rv64 Percival 32)
foreach(bits 32 64)
  pq_embed_compiled(ReferenceHooks${bits}.bc ReferenceHooks.cpp ${stand_in}
    ${flags_rv${bits}} -emit-llvm)
endforeach()

macro(pq_embed_pool name bits)
  pq_embed_compiled(ThreadPool${name}.bc ThreadPool.c -c -emit-llvm -std=c11 -fPIC
    --target=riscv${bits}-linux-gnu -march=rv${bits}ima -ffreestanding -nostdlibinc
    -fno-stack-protector ${ARGN})
endmacro()
pq_embed_pool(32 32)
pq_embed_pool(64 64)
pq_embed_pool(MacOS 64 -DPOOL_MACOS)
pq_embed_pool(Windows 64 -DPOOL_WINDOWS)

# At -O2, LLVM would recognize the very operations that these stand in for.
pq_embed_compiled(CompilerRoutines.bc CompilerRoutines.c -c -emit-llvm -std=c11 -O1
  ${flags_rv32} -ffreestanding -nostdlibinc -fno-stack-protector)

# QEMU gives its plugin the functions that it calls.
if(APPLE)
  set(plugin_flags -undefined dynamic_lookup)
else()
  set(plugin_flags -s -fuse-ld=lld)
endif()
pq_embed_compiled(CountInstructions.so CountInstructions.c -shared -fPIC ${plugin_flags})

add_custom_command(
  OUTPUT DeviceFiles.cpp
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=DeviceFiles.cpp "-DFILES=${embedded}"
          -DHEADER=DeviceFiles.h -DFUNCTION=pq::getDeviceFile
          -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${embedded} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  VERBATIM)
add_library(PQDeviceFiles STATIC DeviceFiles.cpp)
# clang-tidy reads the cross-compiled C++ here with the flags of this target.
target_include_directories(PQDeviceFiles PRIVATE . ../include)

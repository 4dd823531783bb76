//===- EmitFirmware.cpp - Writes the example for a core with no OS --------===//

#include "codegen/Library/Board.h"
#include "codegen/Library/CSources.h"
#include "codegen/Library/Library.h"
#include "codegen/Object/Backend.h"
#include "codegen/Object/Compile.h"
#include "runtime/device/DeviceFiles.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/ARMTargetParser.h"

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

static constexpr const char *opening =
    R"(/* Runs {0} once on zeros, on a core with no operating system, and prints the
   start of each output as raw bits. `make run` builds it and starts QEMU. */

#include "{0}.h"

/* From startup.c. */
void boardPrint(const char *text);
void boardPrintHex(uint32_t value);

enum {{ SHOWN_WORDS = 16 };

static unsigned char arena[{0}_ARENA_BYTES{1}]
    __attribute__((aligned({0}_ARENA_ALIGNMENT)));
)";

static constexpr const char *showFunction = R"(
/* Prints whole 32-bit words; a last one is filled up with zeros. */
static void show(const char *name, const void *data, size_t bytes) {
  boardPrint(name);
  boardPrint(":");
  for (size_t at = 0; at < bytes && at < 4 * SHOWN_WORDS; at += 4) {
    uint32_t word = 0;
    for (size_t i = 0; i < 4 && at + i < bytes; ++i)
      word |= (uint32_t)((const unsigned char *)data)[at + i] << 8 * i;
    boardPrint(" ");
    boardPrintHex(word);
  }
  boardPrint(bytes > 4 * SHOWN_WORDS ? " ...\n" : "\n");
}
)";

static constexpr const char *mainOpening = R"(
static const char *explain(int status, const char *otherwise) {{
  if (status == {0}_ERROR_UNSUPPORTED_PROCESSOR)
    return "this core cannot run the model, which needs " {0}_PROCESSOR "\n";
  return otherwise;
}

int main(void) {{
  int status;

)";

static constexpr const char *runSelftest =
    R"(  status = {0}_selftest(arena);
  if (status != {0}_OK) {{
    boardPrint(explain(status, "selftest: the result differs\n"));
    return 2;
  }
  boardPrint("selftest: passed\n");

)";

static constexpr const char *runModel =
    R"(  status = {0}_run(arena{1});
  if (status != {0}_OK) {{
    boardPrint(explain(status, "the model rejects these inputs\n"));
    return 1;
  }
)";

static constexpr const char *decoderState =
    R"(static unsigned char state[{0}_STATE_BYTES]
    __attribute__((aligned({0}_ARENA_ALIGNMENT)));
static const int64_t token = 0;
static float logits[{0}_VOCABULARY];
)";

static constexpr const char *runStep =
    R"(  status = {0}_step(arena, state, &token, 1, logits);
  if (status != {0}_OK) {{
    boardPrint(explain(status, "the model rejects these inputs\n"));
    return 1;
  }
  show("logits", logits, sizeof logits);
  return 0;
}
)";

static constexpr const char *linkerScript =
    R"(/* For QEMU's {0}. Put in the addresses and sizes of your own chip. */

MEMORY {{
  FLASH (rx) : ORIGIN = {1:x8}, LENGTH = {2}K
  RAM (rw) : ORIGIN = {3:x8}, LENGTH = {4}K
{5}}

ENTRY(reset)

SECTIONS {{
  .text : {{ KEEP(*(.boot)) *(.text .text.*) } > FLASH

  /* The weights are read in place, from any memory that the core can address. */
  .weights : {{ *(.rodata.{6}) } > {7}

  .rodata : {{ *(.rodata .rodata.* .srodata .srodata.*) } > FLASH
  .ARM.exidx : {{ *(.ARM.exidx .ARM.exidx.*) } > FLASH

  .data : ALIGN(8) {{
    dataStart = .;
    *(.data .data.* .sdata .sdata.*)
    . = ALIGN(8);
    dataEnd = .;
  } > RAM AT > FLASH
  dataImage = LOADADDR(.data);

  .bss (NOLOAD) : {{
    . = ALIGN(4);
    bssStart = .;
    *(.bss .bss.* .sbss .sbss.* COMMON)
    . = ALIGN(4);
    bssEnd = .;
  } > RAM

  stackTop = ORIGIN(RAM) + LENGTH(RAM);
  ASSERT(stackTop - bssEnd >= {8}, "RAM has no room for the stack")
}
)";

static constexpr const char *makefile =
    R"(# `make` builds example.elf with Clang, and `make TOOLCHAIN=gcc` with GCC.
# `make run` starts it in QEMU.

TOOLCHAIN = clang
clang = clang-22 --target={1} -fuse-ld=lld
gcc = {2}-gcc
{3}
CFLAGS = -Os -g -Wall -Wextra -ffreestanding -ffunction-sections -fdata-sections

example.elf: $(wildcard *.c *.o) lib{0}.a {0}.h link.ld
	$($(TOOLCHAIN)) $(CORE) $(CFLAGS) -nostdlib -T link.ld -Wl,--gc-sections \
	    -Wl,-z,noexecstack $(filter %.c %.o %.a,$^) -o $@

.PHONY: run
run: example.elf
	{4} $<
)";

/// What the example and its start-up code add to the library's stack.
static constexpr int64_t exampleStackBytes = 512;
/// And to its flash.
static constexpr int64_t exampleFlashBytes = 16 << 10;

static void emitDecoderMain(const CompiledModel &model, raw_ostream &os) {
  os << formatv(decoderState, model.name);
  const std::string arguments = declareBuffers(model, os);
  os << showFunction << formatv(mainOpening, model.name)
     << formatv("  {0}_state_reset(state);\n", model.name);
  if (!arguments.empty())
    os << formatv("  const void *const inputs[] = {{{1}};\n"
                  "  {0}_start(arena, state, inputs);\n",
                  model.name, StringRef(arguments).drop_front(2));
  os << formatv(runStep, model.name);
}

static void emitMain(const CompiledModel &model, raw_ostream &os) {
  os << formatv(opening, model.name,
                model.arenaBytes == 0 ? " + 1 /* C has no empty arrays. */"
                                      : "");
  if (model.isDecoder())
    return emitDecoderMain(model, os);
  const std::string arguments = declareBuffers(model, os);
  os << showFunction << formatv(mainOpening, model.name);
  if (model.extras.selftest)
    os << formatv(runSelftest, model.name);
  os << formatv(runModel, model.name, arguments);
  for (size_t i = 0; i < model.signature.outputs.size(); ++i)
    os << formatv(
        "  show({0}_OUTPUT{1}_NAME, output{1}, {0}_OUTPUT{1}_BYTES);\n",
        model.name, i);
  os << "  return 0;\n}\n";
}

/// One file, since a header of ours might have the name of the library's.
static std::string joinStartup(const Board &board) {
  std::string text(getDeviceFile("board.h"));
  for (const std::string &file : {board.startup.str() + ".c", {"board.c"}}) {
    const auto [before, after] =
        StringRef(getDeviceFile(file)).split("#include \"board.h\"\n\n");
    text += ("\n" + before + after).str();
  }
  return text;
}

static std::string formatLinkerScript(const CompiledModel &model,
                                      const Board &board) {
  int64_t flashBytes =
      model.codeBytes + std::ssize(model.weights) + exampleFlashBytes;
  for (int64_t bytes : make_second_range(model.optionalBytes))
    flashBytes += bytes;
  const bool isExternal =
      board.family == "arm" && std::cmp_greater(flashBytes, board.flash.bytes);
  const std::string external =
      formatv("  EXTERNAL (r) : ORIGIN = {0:x8}, LENGTH = {1}K\n",
              board.memory.origin, board.memory.bytes >> 10);
  const int64_t stackBytes = std::max(model.stackBytes.value_or(0),
                                      model.selftestStackBytes.value_or(0));
  return formatv(linkerScript, board.machine, board.flash.origin,
                 board.flash.bytes >> 10, board.ram.origin,
                 board.ram.bytes >> 10, isExternal ? external : "",
                 getWeightsSymbol(model), isExternal ? "EXTERNAL" : "FLASH",
                 stackBytes + exampleStackBytes);
}

static std::string describeArm(const codegen::Target &target) {
  const ARM::ArchKind kind =
      ARM::parseArch(Triple(target.triple).getArchName());
  return formatv("FLOAT_ABI = {0}\nCORE = {1} -mthumb -mfloat-abi=$(FLOAT_ABI)",
                 toString(target.floatAbi.value_or(FloatAbi::Soft)),
                 target.cpu.empty() ? "-march=" + ARM::getArchName(kind).str()
                                    : "-mcpu=" + target.cpu);
}

static std::string describeRiscv(const codegen::Target &target) {
  const std::unique_ptr<TargetMachine> machine =
      cantFail(createMachine(target));
  auto has = [&](char letter) {
    return machine->getMCSubtargetInfo()->checkFeatures(
        std::string{'+', letter});
  };
  std::string letters = has('e') ? "e" : "i";
  copy_if(StringRef("mafdc"), std::back_inserter(letters), has);
  return formatv("CORE = -march=rv{0}{1} -mabi={2} -mcmodel=medany",
                 target.pointerBits, letters, target.abi);
}

static std::string formatMakefile(const CompiledModel &model,
                                  const Board &board) {
  const codegen::Target &target = model.target;
  const bool isArm = board.family == "arm";
  const std::string riscv = formatv("riscv{0}-unknown-elf", target.pointerBits);
  return formatv(makefile, model.name, isArm ? "arm-none-eabi" : riscv,
                 isArm ? "arm-none-eabi" : "riscv64-unknown-elf",
                 isArm ? describeArm(target) : describeRiscv(target),
                 join(board.getCommand(target), " "));
}

std::map<std::string, std::string>
codegen::emitFirmware(const CompiledModel &model, const Board &board) {
  std::string example;
  raw_string_ostream os(example);
  emitMain(model, os);
  return {{"example.c", example},
          {"startup.c", joinStartup(board)},
          {"link.ld", formatLinkerScript(model, board)},
          {"Makefile", formatMakefile(model, board)}};
}

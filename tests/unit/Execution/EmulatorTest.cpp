//===- EmulatorTest.cpp - Libraries that misbehave in QEMU ----------------===//

#include "codegen/Library/Library.h"
#include "codegen/Object/Compile.h"
#include "execution/Emulator/EmulatedExecutable.h"
#include "execution/Host/Unavailable.h"
#include "tests/unit/Support/Files.h"

#include "llvm/Support/Program.h"

#include <gmock/gmock.h>
#include <sys/wait.h>

using namespace pq;
using namespace pq::codegen;
using namespace pq::execution;
using namespace pq::test;

using testing::HasSubstr;

namespace {
/// The input says what the model does.
enum Deed : uint8_t {
  ShowArena,
  WriteAfterArena,
  WriteBeforeArena,
  WriteAfterOutput,
  WriteInput,
  UseFpu,
  Trap,
  Spin1000,
  Spin2000,
};

constexpr const char *source = R"(
static void spin(long turns) {
#ifdef __riscv
  __asm__ volatile("1: addi %0, %0, -1\n bnez %0, 1b" : "+r"(turns));
#else
  __asm__ volatile("1: subs %0, %0, #1\n bne 1b" : "+r"(turns) : : "cc");
#endif
}
int net_trace(unsigned char *arena, unsigned char *const in[],
              unsigned char *const out[], void (*observer)(void *, int, void *),
              void *context) {
  arena[0] = 5;
  observer(context, 0, arena);
  *out[0] = arena[0];
  return 0;
}
int net_invoke(unsigned char *arena, unsigned char *const in[],
               unsigned char *const out[]) {
  switch (*in[0]) {
  case 0: *out[0] = arena[9]; arena[9] = 0; break;
  case 1: arena[10] = 1; break;
  case 2: arena[-1] = 1; break;
  case 3: out[0][1] = 1; break;
  case 4: *in[0] = 1; break;
#ifdef __riscv
  case 5: __asm__ volatile(".word 0xF0000053" /* fmv.w.x f0, zero */); break;
#elif defined(__arm__)
  case 5: __asm__ volatile(".inst.w 0xEE000A10" /* vmov s0, r0 */); break;
#endif
  case 6: __builtin_trap();
  default: spin(1000 * (*in[0] - 6));
  }
  return 0;
}
)";

class Emulation : public FolderTest,
                  public testing::WithParamInterface<const char *> {
protected:
  void SetUp() override {
    FolderTest::SetUp();
    model.name = "net";
    model.target = take(Target::lookup(GetParam()));
    model.signature = {{{"x", DataType::UInt8, {1}}},
                       {{"y", DataType::UInt8, {1}}}};
    model.inputChecks = {codegen::InputCheck::None};
    ASSERT_EQ(llvm::sys::ExecuteAndWait(
                  PQ_CLANG, {PQ_CLANG, "-c", "-O1", "-fno-stack-protector",
                             "--target=" + model.target.triple,
                             write("net.c", source), "-o", locate("net.o")}),
              0);
    model.object = read("net.o");
    ASSERT_EQ(messageOf(writeLibrary(model, folder)), "");
  }

  llvm::Expected<std::unique_ptr<EmulatedExecutable>>
  start(int64_t arenaBytes = 10) {
    return EmulatedExecutable::start({.path = locate("libnet.a"),
                                      .name = "net",
                                      .target = model.target,
                                      .signature = model.signature,
                                      .arenaBytes = arenaBytes,
                                      .measures = true});
  }

  static uint8_t call(Executable &executable, Deed deed,
                      Executable::Observer observer = nullptr) {
    uint8_t result = 0;
    EXPECT_EQ(take(executable.invoke({&deed}, {&result}, observer)), 0);
    return result;
  }

  std::string fail(Deed deed) {
    uint8_t result = 0;
    return messageOf(take(start())->invoke({&deed}, {&result}).takeError());
  }

  CompiledModel model;
};
} // namespace

TEST_P(Emulation, DirtiesTheArenaAnewAndLeavesNoProcess) {
  {
    auto executable = take(start());
    const uint8_t first = call(*executable, ShowArena);
    const uint8_t second = call(*executable, ShowArena);
    EXPECT_NE(first, 0);
    EXPECT_NE(second, 0);
    EXPECT_NE(first, second);
  }
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
}

TEST_P(Emulation, ReportsStrayWrites) {
  EXPECT_THAT(fail(WriteAfterArena), HasSubstr("offset 10 of the arena"));
  EXPECT_THAT(fail(WriteBeforeArena), HasSubstr("offset -1 of the arena"));
  EXPECT_THAT(fail(WriteAfterOutput), HasSubstr("offset 1 of output 'y'"));
  EXPECT_THAT(fail(WriteInput), HasSubstr("offset 0 of input 'x'"));
}

TEST_P(Emulation, ReportsTraps) {
  if (model.target.hasOs) {
    EXPECT_THAT(fail(Trap), HasSubstr("ended by a signal"));
    return;
  }
  EXPECT_THAT(fail(Trap), HasSubstr("in net_invoke"));
  EXPECT_THAT(fail(UseFpu), HasSubstr("no such instruction"));
}

TEST_P(Emulation, CountsEveryInstruction) {
  auto executable = take(start());
  call(*executable, Spin1000);
  const int64_t shorter = executable->getLastCall().instructions;
  call(*executable, Spin2000);
  EXPECT_EQ(executable->getLastCall().instructions - shorter, 2000);
  EXPECT_THAT(shorter, testing::AllOf(testing::Gt(2000), testing::Lt(2040)));
}

TEST_P(Emulation, LetsAnObserverChangeAResult) {
  auto executable = take(start());
  executable->setResultBytes({1});
  EXPECT_EQ(call(*executable, ShowArena,
                 [](int, void *result) { ++*static_cast<char *>(result); }),
            6);
}

TEST_P(Emulation, SaysWhenAModelDoesNotFit) {
  auto executable = start(int64_t{3} << 30);
  EXPECT_TRUE(executable.errorIsA<Unavailable>());
  EXPECT_THAT(messageOf(executable.takeError()), HasSubstr("does not fit"));
}

INSTANTIATE_TEST_SUITE_P(Targets, Emulation,
                         testing::Values("rv32imc", "cortex-m4/arith=posit",
                                         "aarch64"));

TEST(Process, EndsAChildThatHangs) {
  auto process =
      take(Process::start({"/bin/sh", "-c", "while :; do :; done"}, {}));
  process->allow(0.01);
  char byte = 0;
  EXPECT_THAT(messageOf(process->receive(&byte, 1)), HasSubstr("it hangs"));
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
}

TEST(Process, QuotesAChildThatFails) {
  auto process =
      take(Process::start({"/bin/sh", "-c", "echo no board >&2; exit 4"}, {}));
  char byte = 0;
  EXPECT_EQ(messageOf(process->receive(&byte, 1)),
            "it exited with status 4: no board");
}

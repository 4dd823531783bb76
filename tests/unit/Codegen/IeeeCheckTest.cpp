//===- IeeeCheckTest.cpp --------------------------------------------------===//

#include "codegen/Object/Backend.h"
#include "codegen/Object/IeeeChecks.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"

#include <gtest/gtest.h>

using namespace llvm;
using namespace pq::codegen;

/// Compiles a function that stores %y, and returns what the check says of it.
static std::string check(StringRef spec, StringRef type, StringRef body,
                         bool avoidsIdioms = false) {
  std::string text = ("define void @kernel(ptr %p, ptr %q) nounwind {\n"
                      "%a = load " +
                      type +
                      ", ptr %p\n"
                      "%b = load " +
                      type + ", ptr %q\n" + body + "\nstore " + type +
                      " %y, ptr %p\nret void\n}")
                         .str();
  LLVMContext context;
  SMDiagnostic problem;
  std::unique_ptr<Module> module = parseAssemblyString(text, problem, context);
  if (!module)
    return problem.getMessage().str();
  pq::codegen::Target target = cantFail(pq::codegen::Target::lookup(spec));
  std::unique_ptr<TargetMachine> machine = cantFail(createMachine(target));
  cantFail(optimize(*module, *machine));
  if (avoidsIdioms)
    avoidFloatIdioms(*module, *machine);
  std::string object =
      cantFail(emitMachineCode(*module, *machine, CodeGenFileType::ObjectFile));
  return toString(checkFreeOfIeee(object, target, *machine,
                                  {{"kernel", "node 'sum' (Softmax)"}}, {}));
}

static testing::AssertionResult blames(StringRef message, StringRef fault) {
  if (message.starts_with("node 'sum' (Softmax) needs ") &&
      message.contains(fault))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the check said: " << message.str();
}

static constexpr std::array withFpu = {"x86-64-v3", "x86-64-v2", "aarch64",
                                       "rv64gcv",   "cortex-m4", "cortex-m55"};

TEST(IeeeCheck, FindsArithmeticComparisonAndConversion) {
  for (const char *target : withFpu) {
    SCOPED_TRACE(target);
    for (const char *type : {"float", "<4 x float>"})
      EXPECT_TRUE(blames(
          check(target, type, std::string("%y = fadd ") + type + " %a, %b"),
          "add"));
    EXPECT_TRUE(blames(check(target, "float",
                             "%c = fcmp olt float %a, %b\n"
                             "%y = select i1 %c, float 1.0, float %a"),
                       "the IEEE instruction"));
    EXPECT_TRUE(blames(check(target, "i32",
                             "%x = sitofp i32 %a to float\n"
                             "%y = bitcast float %x to i32"),
                       "cvt"));
  }
}

TEST(IeeeCheck, PassesIntegerVectorsAndMoves) {
  for (const char *target : withFpu)
    EXPECT_EQ(
        check(target, "<8 x i32>",
              "%x = mul <8 x i32> %a, %b\n"
              "%y = shufflevector <8 x i32> %x, <8 x i32> %b, <8 x i32> "
              "<i32 0, i32 2, i32 8, i32 10, i32 4, i32 6, i32 12, i32 9>"),
        "")
        << target;
}

TEST(IeeeCheck, FindsSoftFloatCalls) {
  StringRef sum = "%y = fadd float %a, %b";
  EXPECT_TRUE(blames(check("rv32imc", "float", sum), "a call to '__addsf3'"));
  EXPECT_TRUE(
      blames(check("cortex-m3", "float", sum), "a call to '__aeabi_fadd'"));
}

TEST(IeeeCheck, FindsAnIntegerOpThatLlvmComputesInFloats) {
  StringRef shift = "%y = shl <4 x i32> %a, %b";
  EXPECT_TRUE(blames(check("x86-64-v2", "<4 x i32>", shift), "cvttps2dq"));
  EXPECT_EQ(check("x86-64-v2", "<4 x i32>", shift, /*avoidsIdioms=*/true), "");
}

static std::string checkAssembly(StringRef spec, StringRef instruction) {
  return check(spec, "i32",
               ("call void asm sideeffect \"" + instruction +
                "\", \"\"()\n%y = add i32 %a, %b")
                   .str());
}

TEST(IeeeCheck, ACoreWithNoFpuMayNotEvenMove) {
  StringRef moveOnRiscv = ".word 0xF0000053";
  EXPECT_TRUE(blames(checkAssembly("rv32imc", moveOnRiscv), "fmv.w.x"));
  EXPECT_EQ(checkAssembly("rv64gcv", moveOnRiscv), "");
  EXPECT_TRUE(blames(checkAssembly("cortex-m3", ".inst.w 0xEE000A10"), "vmov"));
}

TEST(IeeeCheck, OnlyPositCoresMayUseCustomOpcodes) {
  StringRef custom = ".word 0x1000000B";
  EXPECT_EQ(checkAssembly("percival", custom), "");
  EXPECT_TRUE(blames(checkAssembly("rv32imc", custom), "no known instruction"));
}

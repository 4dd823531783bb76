//===- LibraryTest.cpp - Tests of writing and loading ---------------------===//

#include "codegen/Library/Library.h"

#include "codegen/Object/Compile.h"
#include "execution/Host/Executable.h"
#include "tests/unit/Support/Files.h"

#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Host.h"

#include <array>
#include <gmock/gmock.h>

using namespace pq;
using namespace pq::codegen;
using namespace pq::execution;
using namespace pq::test;
using testing::ElementsAre;
using testing::HasSubstr;

/// Stands in for the code generator: y = x * weights, through the arena. It
/// fails on a negative input, and where an alignment is broken.
static constexpr const char *scalingModel = R"(
#include <stddef.h>
#include <stdint.h>
extern const float net_weights[];
size_t net_arena_bytes(void) { return 8; }
int net_trace(void *arena, const void *const in[], void *const out[],
              void (*observer)(void *, int, void *), void *context) {
  const float *x = in[0], *volatile weights = net_weights;
  float *stored = arena, *y = out[0];
  if (((uintptr_t)arena | (uintptr_t)weights) % 64) return 64;
  if (x[0] < 0) return 1;
  for (int i = 0; i < 2; ++i) stored[i] = x[i] * weights[i];
  if (observer) observer(context, 7, stored);
  for (int i = 0; i < 2; ++i) y[i] = stored[i];
  return 0;
}
int net_invoke(void *arena, const void *const in[], void *const out[]) {
  return net_trace(arena, in, out, 0, 0);
}
int net_run(void *arena, const float *x, float *y) {
  return net_invoke(arena, (const void *[]){x}, (void *[]){y});
}
)";

using Pair = std::array<float, 2>;

namespace {
class Library : public FolderTest {
protected:
  void SetUp() override {
    FolderTest::SetUp();
    model.name = "net";
    model.target.triple = llvm::sys::getProcessTriple();
    model.signature = {{{"x", DataType::Float32, {1, 2}}},
                       {{"y", DataType::Float32, {1, 2}}}};
    model.inputChecks = {codegen::InputCheck::None};
    model.weights = {reinterpret_cast<const char *>(weights.data()),
                     sizeof(weights)};
    model.arenaBytes = 8;
    setCode(scalingModel);
  }

  /// Returns all that a program prints.
  std::string run(llvm::ArrayRef<llvm::StringRef> command, int status = 0) {
    std::string log = write("log", "");
    std::array<std::optional<llvm::StringRef>, 3> streams = {"", log, log};
    EXPECT_EQ(llvm::sys::ExecuteAndWait(command.front(), command, {}, streams),
              status)
        << read("log");
    return read("log");
  }

  void setCode(const std::string &source) {
    run({PQ_C_COMPILER, "-c", "-fPIC", "-fno-stack-protector",
         write("code.c", source), "-o", locate("code.o")});
    model.object = read("code.o");
  }

  /// Builds without a warning as C99 and as C++, and returns the C program.
  std::string buildProgram(const std::string &source) {
    std::string program = locate("program");
    for (auto [language, standard] :
         {std::pair("-xc++", "-std=c++11"), std::pair("-xc", "-std=c99")})
      EXPECT_EQ(
          run({PQ_C_COMPILER, "-Wall", "-Wextra", "-pedantic", standard,
               language, source, "-xnone", locate("libnet.a"), "-o", program}),
          "");
    return program;
  }

  void writeAll() { ASSERT_EQ(messageOf(writeLibrary(model, folder)), ""); }

  Pair weights = {2, 3};
  CompiledModel model;
};
} // namespace

static Pair invoke(Executable &executable, Pair x,
                   Executable::Observer observer = nullptr, int status = 0) {
  Pair y{};
  EXPECT_EQ(cantFail(executable.invoke({x.data()}, {y.data()}, observer)),
            status);
  return y;
}

TEST_F(Library, BothLoadersRunAndTrace) {
  writeAll();
  for (const auto &executable :
       {take(Executable::link(model)), take(Executable::open(folder, "net"))}) {
    EXPECT_THAT(invoke(*executable, {5, 7}), ElementsAre(10, 21));
    auto addKernel = [](int kernel, void *result) {
      static_cast<float *>(result)[1] += static_cast<float>(kernel);
    };
    EXPECT_THAT(invoke(*executable, {5, 7}, addKernel), ElementsAre(10, 28));
    invoke(*executable, {-1, 0}, nullptr, /*status=*/1);
  }
}

TEST_F(Library, OpensARebuiltLibraryBesideTheOldOne) {
  writeAll();
  auto old = take(Executable::open(folder, "net"));
  for (float weight : {4.0F, 5.0F}) {
    weights[0] = weight;
    writeAll();
    EXPECT_EQ(invoke(*take(Executable::open(folder, "net")), {1, 1})[0],
              weight);
  }
  EXPECT_EQ(invoke(*old, {1, 1})[0], 2);
}

TEST_F(Library, RefusesAMissingOrDamagedLibrary) {
  auto refuse = [&](const char *name) {
    return messageOf(Executable::open(folder, name).takeError());
  };
  EXPECT_THAT(refuse("net"), HasSubstr("libnet.so': No such file"));
  writeAll();
  std::string whole = read("libnet.so");
  write("libother.so", whole);
  EXPECT_THAT(refuse("other"), HasSubstr("does not define other_"));
  for (size_t size = 0; size < whole.size(); size += 97) {
    write("libnet.so", whole.substr(0, size));
    EXPECT_THAT(refuse("net"), HasSubstr("the library is damaged"));
  }
}

TEST_F(Library, RefusesCodeThatNeedsAnotherSymbol) {
  setCode(std::string(scalingModel) +
          "float expf(float); float grow(float x) { return expf(x); }");
  EXPECT_THAT(messageOf(writeLibrary(model, folder)), HasSubstr("expf"));
  EXPECT_THAT(messageOf(Executable::link(model).takeError()),
              HasSubstr("expf"));
}

TEST_F(Library, IsTheSameInAnyFolder) {
  writeAll();
  std::string other = "a \"b\" 100%";
  std::filesystem::create_directory(locate(other));
  ASSERT_EQ(messageOf(writeLibrary(model, locate(other))), "");
  for (const char *file : {"/net.h", "/libnet.a", "/libnet.so", "/example.c"}) {
    EXPECT_NE(read(file), "");
    EXPECT_EQ(read(file), read(other + file)) << file;
  }
}

TEST_F(Library, KeepsTheWeightsHiddenAndReadOnly) {
  writeAll();
  std::string elf = run({PQ_READELF, "-S", "-s", locate("libnet.a")});
  EXPECT_THAT(elf,
              testing::ContainsRegex(
                  R"(\.rodata\.net_weights +PROGBITS[0-9a-f ]+ A +0 +0 64)"));
  EXPECT_THAT(elf, testing::ContainsRegex(
                       "8 OBJECT +GLOBAL HIDDEN +[0-9]+ net_weights"));
  EXPECT_THAT(elf.substr(elf.find("net_weights.o")),
              HasSubstr(".note.GNU-stack"));
}

TEST_F(Library, TheExampleReadsRawInputs) {
  writeAll();
  std::string program = buildProgram(locate("example.c"));
  auto writeInput = [&](Pair x) {
    return write("x", {reinterpret_cast<const char *>(x.data()), sizeof(x)});
  };
  EXPECT_EQ(run({program}), "y: 0 0\n");
  EXPECT_EQ(run({program, writeInput({0.25, 7})}), "y: 0.5 21\n");
  EXPECT_THAT(run({program, writeInput({-1, 0})}, 1), HasSubstr("status 1"));
  EXPECT_THAT(run({program, write("x", "short")}, 1), HasSubstr("8 bytes"));
  EXPECT_THAT(run({program, "a", "b"}, 2), HasSubstr("expected no files"));
}

TEST_F(Library, TheExampleNeedsNoInputsWeightsOrArena) {
  model.signature = {
      {}, {{"empty", DataType::Float16, {2, 0}}, {"%n", DataType::Int64, {}}}};
  model.weights = {};
  model.arenaBytes = 0;
  setCode("int net_run(void *arena, void *empty, long long *n) {"
          "  *n = -9007199254740993; return 0; }");
  writeAll();
  EXPECT_EQ(run({buildProgram(locate("example.c"))}),
            "empty:\n%n: -9007199254740993\n");
}

TEST_F(Library, TheHeaderKeepsAnyNameAsText) {
  std::string name = "*/ \"?\?/\n#error \\";
  for (int byte = 0; byte < 256; ++byte)
    name += {static_cast<char>(byte), '7'};
  model.signature.inputs[0].name = name;
  model.signature.outputs[0].name = "new";
  writeAll();
  std::string source = write("print.c", R"(
#include <stdio.h>
#include "net.h"
int main(void) {
  const long shape[net_OUTPUT0_RANK] = net_OUTPUT0_SHAPE;
  fwrite(net_INPUT0_NAME, 1, sizeof(net_INPUT0_NAME) - 1, stdout);
  printf(" %ldx%ld %d %d %d %d", shape[0], shape[1], net_INPUT0_BYTES,
         NET_ARENA_BYTES, (int)net_arena_bytes(), net_ERROR_DIVISION_BY_ZERO);
  return 0;
}
)");
  EXPECT_EQ(run({buildProgram(source)}), name + " 1x2 8 8 8 2");
}

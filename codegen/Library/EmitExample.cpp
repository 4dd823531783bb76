//===- EmitExample.cpp - Writes example.c ---------------------------------===//

#include "codegen/Library/CSources.h"
#include "codegen/Object/Compile.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

static constexpr const char *opening =
    R"(/* Runs {0} once and prints the start of each output.

     cc example.c lib{0}.a{1} -o example
     ./example [FILE...]

   Give a file of raw bytes for each input, as NumPy's tofile writes them, or
   no files to run on zeros. */

#include "{0}.h"

#include <stdio.h>

enum {{ SHOWN_ELEMENTS = 16 };

/* C99 cannot align an array, so main aligns a pointer into this one. */
static unsigned char memory[{0}_ARENA_BYTES + {0}_ARENA_ALIGNMENT];
)";

static constexpr const char *loadFunction = R"(
static int load(const char *path, void *input, size_t bytes) {
  FILE *file = fopen(path, "rb");
  if (!file) {
    perror(path);
    return 0;
  }
  int fits = fread(input, 1, bytes, file) == bytes && fgetc(file) == EOF;
  fclose(file);
  if (!fits)
    fprintf(stderr, "%s: expected exactly %zu bytes\n", path, bytes);
  return fits;
}
)";

static constexpr const char *mainOpening = R"(
int main(int argc, char **argv) {{
  if (argc > 1 && argc - 1 != {0}_INPUT_COUNT) {{
    fprintf(stderr, "%s: expected no files, or %d\n", argv[0],
            {0}_INPUT_COUNT);
    return 2;
  }
)";

static constexpr const char *loadInput =
    R"(  if (argc > 1 && !load(argv[{2}], input{1}, {0}_INPUT{1}_BYTES))
    return 1;
)";

static constexpr const char *callThreaded =
    R"(  const void *const inputs[] = {{{1}};
  void *const outputs[] = {{{2}};

  /* Keep a pool for many calls. If it is null, they run on one thread. */
  static unsigned char pool_memory[{0}_POOL_BYTES];
  {0}_pool *pool = {0}_pool_create(pool_memory, {0}_THREADS);
  int status = {0}_invoke_threaded(pool, arena, inputs, outputs);
  {0}_pool_destroy(pool);)";

static constexpr const char *runModel = R"(
  void *arena = memory + (-(uintptr_t)memory % {0}_ARENA_ALIGNMENT);
{1}
  if (status == {0}_ERROR_UNSUPPORTED_PROCESSOR) {{
    fprintf(stderr, "this processor cannot run the model, which needs %s\n",
            {0}_PROCESSOR);
    return 1;
  }
  if (status != {0}_OK) {{
    fprintf(stderr, "the model rejects these inputs: status %d\n", status);
    return 1;
  }
)";

static constexpr const char *printOutput = R"(
  printf("%s:", {0}_OUTPUT{1}_NAME);
  for (int i = 0; i < {0}_OUTPUT{1}_ELEMENTS && i < SHOWN_ELEMENTS; ++i)
    printf(" {2}", ({3})output{1}[i]);
  puts({0}_OUTPUT{1}_ELEMENTS > SHOWN_ELEMENTS ? " ..." : "");
)";

/// A printf conversion that loses nothing, and the type that it takes.
static std::pair<StringRef, StringRef> getConversion(DataType type) {
  if (type == DataType::Float32)
    return {"%.9g", "double"};
  if (type == DataType::Float64)
    return {"%.17g", "double"};
  if (getInfo(type).kind == DataTypeInfo::Kind::Float)
    return {"0x%04x", "unsigned"};
  if (getInfo(type).kind == DataTypeInfo::Kind::Signed)
    return {"%lld", "long long"};
  return {"%llu", "unsigned long long"};
}

static std::string declareAll(StringRef name, StringRef kind,
                              ArrayRef<TensorSpec> tensors, raw_ostream &os) {
  std::string arguments;
  for (auto [i, tensor] : enumerate(tensors)) {
    std::string buffer = (kind + Twine(i)).str();
    std::string length =
        tensor.getNumElements() == 0
            ? "1 /* C has no empty arrays. */"
            : (name + "_" + StringRef(buffer).upper() + "_ELEMENTS").str();
    os << formatv("static {0} {1}[{2}];\n", getInfo(tensor.type).cType, buffer,
                  length);
    arguments += ", " + buffer;
  }
  return arguments;
}

std::string codegen::declareBuffers(const CompiledModel &model,
                                    raw_ostream &os) {
  const std::string inputs =
      declareAll(model.name, "input", model.signature.inputs, os);
  return inputs + declareAll(model.name, "output", model.signature.outputs, os);
}

/// C has no empty initializer.
static std::string listBuffers(StringRef kind, size_t count) {
  std::string list = count == 0 ? "NULL" : "";
  for (size_t i = 0; i < count; ++i)
    list += formatv("{0}{1}{2}", i == 0 ? "" : ", ", kind, i);
  return list;
}

static std::string formatCall(const CompiledModel &model, StringRef arguments) {
  if (!model.target.isThreaded())
    return formatv("  int status = {0}_run(arena{1});", model.name, arguments);
  return formatv(callThreaded, model.name,
                 listBuffers("input", model.signature.inputs.size()),
                 listBuffers("output", model.signature.outputs.size()));
}

void codegen::emitExample(const CompiledModel &model, raw_ostream &os) {
  const auto &[inputs, outputs] = model.signature;
  const char *threads = model.target.isThreaded() ? " -pthread" : "";
  os << formatv(opening, model.name,
                model.target.hooks ? " reference_hooks.o" : threads);
  const std::string arguments = declareBuffers(model, os);
  if (!inputs.empty())
    os << loadFunction;

  os << formatv(mainOpening, model.name);
  for (size_t i = 0; i < inputs.size(); ++i)
    os << formatv(loadInput, model.name, i, i + 1);
  os << formatv(runModel, model.name, formatCall(model, arguments));
  for (auto [i, output] : enumerate(outputs)) {
    auto [conversion, type] = getConversion(output.type);
    os << formatv(printOutput, model.name, i, conversion, type);
  }
  os << "  return 0;\n}\n";
}

//===- EmitExample.cpp - Writes example.c ---------------------------------===//

#include "codegen/Library/CSources.h"
#include "codegen/Library/Usage.h"
#include "codegen/Object/Compile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

static constexpr const char *opening =
    R"(/* Runs {0} once and prints the start of each output.

     {1}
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

static constexpr const char *decoderOpening =
    R"(/* Prints the ids of the COUNT likeliest tokens to follow those given.

     {1}
     ./example{2} COUNT TOKEN...{3} */

#include "{0}.h"

#include <stdio.h>
#include <stdlib.h>

/* C99 cannot align an array, so main aligns a pointer into this one. */
static unsigned char
    memory[{0}_ARENA_BYTES + {0}_STATE_BYTES + {0}_ARENA_ALIGNMENT];
static int64_t tokens[{0}_CONTEXT];
static float logits[{0}_VOCABULARY];
)";

static constexpr const char *filesNote = R"(

   Each FILE has the raw bytes of an input, as NumPy's tofile writes them.)";

static constexpr const char *decoderMain = R"(
int main(int argc, char **argv) {{
  enum {{ FIRST_TOKEN = 2 + {1} };
  int64_t count = argc - FIRST_TOKEN;
  if (count < 1 || count > {0}_CONTEXT) {{
    fprintf(stderr, "usage: %s{2} COUNT TOKEN..., with 1 to %d tokens\n",
            argv[0], {0}_CONTEXT);
    return 2;
  }
  long wanted = atol(argv[FIRST_TOKEN - 1]);
  for (int i = 0; i < count; ++i) {{
    char *end;
    tokens[i] = strtoll(argv[FIRST_TOKEN + i], &end, 10);
    if (*end) {{
      fprintf(stderr, "%s is no token's id\n", argv[FIRST_TOKEN + i]);
      return 2;
    }
  }

  unsigned char *state = memory + (-(uintptr_t)memory % {0}_ARENA_ALIGNMENT);
  void *arena = state + {0}_STATE_BYTES;
  int status = {0}_OK;
  {0}_state_reset(state);
)";

static constexpr const char *startDecoder =
    R"(  const void *const inputs[] = {{{1}};
  status = {0}_start(arena, state, inputs);
)";

static constexpr const char *createPool =
    R"(  static unsigned char pool_memory[{0}_POOL_BYTES];
  {0}_pool *pool = {0}_pool_create(pool_memory, {0}_THREADS);
)";

static constexpr const char *generate = R"(
  /* The first step takes the whole prompt, and each later one a token. */
  for (; wanted > 0 && status == {0}_OK; --wanted, count = 1) {{
    status = {0}_step{1}arena, state, tokens, count, logits);
    if (status != {0}_OK)
      break;
    tokens[0] = 0;
    for (int i = 1; i < {0}_VOCABULARY; ++i)
      if (logits[i] > logits[tokens[0]])
        tokens[0] = i;
    printf("%lld\n", (long long)tokens[0]);
  }
{2}
  if (status == {0}_ERROR_UNSUPPORTED_PROCESSOR)
    fprintf(stderr, "this processor cannot run the model, which needs %s\n",
            {0}_PROCESSOR);
  else if (status == {0}_ERROR_CONTEXT_FULL)
    fprintf(stderr, "the context of %d tokens is full\n", {0}_CONTEXT);
  else if (status != {0}_OK)
    fprintf(stderr, "the model rejects these tokens: status %d\n", status);
  return status != {0}_OK;
}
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
  if (model.isDecoder())
    return declareAll(model.name, "input",
                      ArrayRef(model.signature.inputs).drop_back(), os);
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

static void emitDecoderExample(const CompiledModel &model, raw_ostream &os) {
  const bool isThreaded = model.target.isThreaded();
  ArrayRef<TensorSpec> inputs = ArrayRef(model.signature.inputs).drop_back();
  std::string files;
  for (size_t i = 0; i < inputs.size(); ++i)
    files += " FILE";
  os << formatv(decoderOpening, model.name, join(getExampleCommand(model), " "),
                files, inputs.empty() ? "" : filesNote);
  declareBuffers(model, os);
  if (!inputs.empty())
    os << loadFunction;
  os << formatv(decoderMain, model.name, inputs.size(), files);
  for (size_t i = 0; i < inputs.size(); ++i)
    os << formatv(loadInput, model.name, i, i + 1);
  if (!inputs.empty())
    os << formatv(startDecoder, model.name,
                  listBuffers("input", inputs.size()));
  if (isThreaded)
    os << formatv(createPool, model.name);
  os << formatv(generate, model.name, isThreaded ? "_threaded(pool, " : "(",
                isThreaded ? "  " + model.name + "_pool_destroy(pool);\n" : "");
}

void codegen::emitExample(const CompiledModel &model, raw_ostream &os) {
  if (model.isDecoder())
    return emitDecoderExample(model, os);
  ArrayRef<TensorSpec> inputs = model.signature.inputs;
  ArrayRef<TensorSpec> outputs = model.signature.outputs;
  os << formatv(opening, model.name, join(getExampleCommand(model), " "));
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

//===- EmitSketch.cpp - Writes a package's example ------------------------===//

#include "codegen/Library/CSources.h"
#include "codegen/Object/Compile.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

static constexpr const char *opening =
    R"(/* Runs {0} once on zeros, and prints the start of each output. */

#include <{0}.h>
{1}
enum {{ SHOWN_ELEMENTS = 16 };

/* run_model aligns a pointer into this. */
static unsigned char memory[{0}_ARENA_BYTES + {2}{0}_ARENA_ALIGNMENT];
)";

static constexpr const char *showOnSerial = R"(
static void show(const char *name, long index, double value) {
  Serial.print(name);
  Serial.print(' ');
  Serial.print(index);
  Serial.print(": ");
  Serial.println(value, 6);
}
)";

static constexpr const char *showByPrintf = R"(
static void show(const char *name, long index, double value) {
  printf("%s %ld: %f\n", name, index, value);
}
)";

static constexpr const char *runOpening = R"(
static int run_model(void) {{
  unsigned char *arena = memory + (-(uintptr_t)memory % {0}_ARENA_ALIGNMENT);
  /* Put your own data in the inputs here. */
{1}
  if (status != {0}_OK) {{
    show("error", 0, status);
    return status;
  }
)";

static constexpr const char *runStep =
    R"(  void *state = arena + {0}_ARENA_BYTES;
  const int64_t token = 0;
  {0}_state_reset(state);
{1}  int status = {0}_step(arena, state, &token, 1, logits);)";

static constexpr const char *showOutput =
    R"(  for (long i = 0; i < {0} && i < SHOWN_ELEMENTS; ++i)
    show({1}, i, (double){2}[i]);
)";

static constexpr const char *arduinoEntry = R"(
void setup() { Serial.begin(115200); }

void loop() {
  run_model();
  delay(2000);
}
)";

static std::string formatCall(const CompiledModel &model, StringRef arguments) {
  if (!model.isDecoder())
    return formatv("  int status = {0}_run(arena{1});", model.name, arguments);
  const std::string start = formatv("  const void *const inputs[] = {{{1}};\n"
                                    "  {0}_start(arena, state, inputs);\n",
                                    model.name, arguments.substr(2));
  return formatv(runStep, model.name, arguments.empty() ? "" : start);
}

std::string codegen::emitSketch(const CompiledModel &model, SketchEntry entry) {
  const bool isArduino = entry == SketchEntry::SetupAndLoop;
  std::string text;
  raw_string_ostream os(text);
  os << formatv(opening, model.name, isArduino ? "" : "\n#include <stdio.h>\n",
                model.isDecoder() ? model.name + "_STATE_BYTES + " : "");
  const std::string arguments = declareBuffers(model, os);
  if (model.isDecoder())
    os << formatv("static float logits[{0}_VOCABULARY];\n", model.name);
  os << (isArduino ? showOnSerial : showByPrintf)
     << formatv(runOpening, model.name, formatCall(model, arguments));
  if (model.isDecoder())
    os << formatv(showOutput, model.name + "_VOCABULARY", "\"logits\"",
                  "logits");
  else
    for (size_t i : seq(model.signature.outputs.size())) {
      const std::string prefix = formatv("{0}_OUTPUT{1}", model.name, i);
      os << formatv(showOutput, prefix + "_ELEMENTS", prefix + "_NAME",
                    "output" + std::to_string(i));
    }
  os << "  return status;\n}\n";
  if (isArduino)
    return text + arduinoEntry;
  return text + (entry == SketchEntry::AppMain
                     ? "\nvoid app_main(void) { run_model(); }\n"
                     : "\nint main(void) { return run_model(); }\n");
}

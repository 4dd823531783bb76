//===- CommandLine.cpp - Reads the arguments ------------------------------===//

#include "driver/Options/CommandLine.h"

#include "codegen/Library/Library.h"
#include "codegen/Target/Target.h"
#include "driver/Options/DataFlags.h"
#include "driver/Options/Values.h"
#include "support/Spelling.h"

#include "llvm/Support/FileSystem.h"

#include <CLI/CLI.hpp>

using namespace llvm;
using namespace pq;
using namespace pq::driver;

static constexpr StringLiteral mainExamples = R"(
  posit-quantize model.onnx --calib calib.npz --eval test.npz
  posit-quantize model.onnx --calib calib.npz --format 'posit<8,1>' -o out
  posit-quantize model.onnx --plan out/plan.json --target cortex-m4
  posit-quantize model.onnx --calib calib.npz --max-drop 0.5 --max-flash 256K)";

using Reader = std::function<Error(StringRef)>;

/// Adds an option whose every use goes through `read`.
static CLI::Option *addOption(CLI::App &app, const std::string &name,
                              const std::string &valueName,
                              const std::string &description, Reader read) {
  auto readAll = [name, read = std::move(read)](const CLI::results_t &values) {
    for (const std::string &value : values)
      if (Error error = value.empty() ? createStringError("the value is empty")
                                      : read(value))
        // CLI11 has no other way to stop; parseCommandLine catches this.
        throw CLI::ValidationError(name, toString(std::move(error)));
    return true;
  };
  return app.add_option(name, CLI::callback_t(readAll), description)
      ->option_text(valueName);
}

static Reader store(std::string &place) {
  return [&place](StringRef text) {
    place = text;
    return Error::success();
  };
}

/// --help lists the options that are added next under `title`.
static void startGroup(CLI::App &app, const std::string &title) {
  app.option_defaults()->group(title);
}

static CLI::Option *repeatable(CLI::Option *option) {
  return option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

/// The report suggests options to add to a command, which may have them
/// already.
static CLI::Option *lastWins(CLI::Option *option) {
  return option->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

static void addPins(CLI::App &app, importer::ImportOptions &pins) {
  startGroup(app, "Shapes and graph");
  repeatable(addOption(app, "--dim", "NAME=N", "Pin an open size by its name",
                       [&](StringRef text) { return readDim(text, pins); }));
  repeatable(addOption(app, "--shape", "INPUT=1x3x224x224",
                       "Pin an input's shape",
                       [&](StringRef text) { return readShape(text, pins); }));
  repeatable(
      addOption(app, "--const", "INPUT=VALUE", "Make an input a constant",
                [&](StringRef text) { return readConstant(text, pins); }));
}

static void addCut(CLI::App &app, std::vector<std::string> &outputs) {
  repeatable(
      addOption(app, "--outputs", "NAME[,NAME]",
                "Cut the graph: make these tensors its outputs",
                [&](StringRef text) { return readOutputs(text, outputs); }));
}

using OptionList = std::vector<CLI::Option *>;

/// CLI11 reads options in the order in which they are added, so --weights and
/// --activations override --format wherever they stand.
static OptionList addFormats(CLI::App &app, quantizer::Request &request) {
  using quantizer::FormatRequest;
  startGroup(app, "Formats");
  return {
      addOption(app, "--format", "F", "A width (8), a posit (posit8e1) or fp32",
                [&](StringRef text) {
                  Error error =
                      FormatRequest::parse(text).moveInto(request.weights);
                  request.activations = request.weights;
                  return error;
                }),
      lastWins(addOption(app, "--weights", "F", "The same, for weights alone",
                         [&](StringRef text) {
                           return FormatRequest::parse(text).moveInto(
                               request.weights);
                         })),
      lastWins(addOption(
          app, "--activations", "F", "The same, for activations alone",
          [&](StringRef text) {
            return FormatRequest::parse(text).moveInto(request.activations);
          }))};
}

static OptionList addCalibration(CLI::App &app, quantizer::Request &request) {
  startGroup(app, "Formats");
  return {repeatable(addOption(app, "--override", "PATTERN=F",
                               "The format of the tensors or nodes that match",
                               [&](StringRef text) {
                                 return readOverride(text, request.overrides);
                               })),
          addOption(app, "--rounding", "MODE", "nearest (default) or truncate",
                    [&](StringRef text) {
                      return quantizer::parseRounding(text).moveInto(
                          request.rounding);
                    }),
          addOption(
              app, "--scales", "KIND", "any (default), pow2 or none",
              [&](StringRef text) { return readScales(text, request.scales); }),
          repeatable(addOption(app, "--without", "LIST",
                               "Calibrate with none of these: compensation,\n"
                               "bias-correction, shifts, offsets, groups,\n"
                               "input-rounding",
                               [&](StringRef text) {
                                 return readWithout(text, request.techniques);
                               }))};
}

static void addBudgets(CLI::App &app, quantizer::Budget &budget) {
  startGroup(app, "Budgets");
  addOption(app, "--max-drop", "POINTS", "Lose at most this much top-1",
            [&](StringRef text) { return readPoints(text, budget.maxDrop); });
  addOption(app, "--min-sqnr", "DB", "Keep every output this close to FP32",
            [&](StringRef text) { return readDecibels(text, budget.minSqnr); });
  addOption(app, "--max-flash", "BYTES",
            "Limit code and constants (K is 1024, kB 1000)",
            [&](StringRef text) { return readBytes(text, budget.maxFlash); });
  addOption(app, "--max-ram", "BYTES", "Limit the arena",
            [&](StringRef text) { return readBytes(text, budget.maxRam); });
}

static void addRequest(CLI::App &app, driver::QuantizeOptions &options) {
  OptionList choices = addFormats(app, options.request);
  append_range(choices, addCalibration(app, options.request));
  CLI::Option *plan = addOption(app, "--plan", "FILE",
                                "Take the formats from a plan.json instead",
                                store(options.planPath));
  for (CLI::Option *option : choices)
    if (!option->check_name("--rounding"))
      plan->excludes(option);
  addBudgets(app, options.request.budget);
}

/// Beside a plan, --rounding can only say what the hooks do.
static void checkRounding(const CLI::App &app,
                          const driver::QuantizeOptions &options) {
  if (app.count("--rounding") && !options.planPath.empty() &&
      !options.target.hooks)
    throw CLI::ExcludesError("--rounding", "--plan");
}

/// The search for widths sees only --calib; a saved plan is only checked.
static void checkBudgetData(const driver::QuantizeOptions &options) {
  const quantizer::Budget &budget = options.request.budget;
  if (!budget.limitsAccuracy() || !options.calibrationPath.empty())
    return;
  const std::string name = budget.maxDrop ? "--max-drop" : "--min-sqnr";
  if (options.planPath.empty())
    throw CLI::ValidationError(name + " needs --calib, to choose the widths");
  if (options.evaluationPath.empty())
    throw CLI::ValidationError(name + " needs --eval or --calib, to check the "
                                      "plan");
}

static void checkData(const driver::ModelOptions &options) {
  if (!options.data.labelsPath.empty() && options.calibrationPath.empty() &&
      options.evaluationPath.empty())
    throw CLI::ValidationError("--labels needs --eval or --calib");
  if (options.baselines && !options.baselines->empty() &&
      options.calibrationPath.empty())
    throw CLI::ValidationError("--compare needs --calib, to fit the formats "
                               "that it simulates");
}

static void addData(CLI::App &app, driver::ModelOptions &options) {
  addOption(app, "MODEL.onnx", "", "The model", store(options.modelPath))
      ->required();
  startGroup(app, "Data");
  addOption(app, "--calib", "DATA", "Calibration samples: a file or a folder",
            store(options.calibrationPath));
  addOption(app, "--eval", "DATA",
            "Samples for the comparison, with any labels",
            store(options.evaluationPath));
  addOption(
      app, "--compare", "LIST",
      "Simulate these, on every sample: none, all,\n"
      "or some of int8, fp8-e4m3, fp16, bf16",
      [&](StringRef text) { return readBaselines(text, options.baselines); });
  addLabelFlags(app, options.data);
  addOption(app, "--calib-labels", "FILE", "Those of --calib, for --max-drop",
            store(options.calibrationLabelsPath))
      ->needs("--calib")
      ->group(app.get_option("--labels")->get_group());
  addDataFlags(app, options.data);
}

static void addTarget(CLI::App &app, codegen::TargetRequest &target) {
  startGroup(app, "Target");
  addOption(app, "--target", "T", "The machine to compile for (default: host)",
            [&](StringRef text) {
              target.name = text;
              return codegen::Target::resolve({text.str()}).takeError();
            });
  addOption(app, "--triple", "TRIPLE", "Another machine, by LLVM's triple,",
            store(target.triple));
  addOption(app, "--cpu", "CPU", "its CPU,", store(target.cpu));
  addOption(app, "--features", "+A,-B", "and its features",
            store(target.features));
  addOption(app, "--arith", "MODE",
            "float or posit (default: float, given an FPU)",
            [&](StringRef text) {
              return codegen::parseArithmetic(text).moveInto(target.arithmetic);
            });
  addOption(app, "--float-abi", "ABI",
            "On 32-bit Arm: soft (no FPU), softfp or hard",
            [&](StringRef text) {
              return codegen::parseFloatAbi(text).moveInto(target.floatAbi);
            });
  addOption(app, "--posit-hooks", "F",
            "Call your C functions for a quire of format F",
            [&](StringRef text) { return readHooks(text, target.hooks); });
}

static void addNetwork(CLI::App &app, driver::ModelOptions &options) {
  addTarget(app, options.target);
  addPins(app, options.pins);
  addCut(app, options.outputs);
  repeatable(addOption(
      app, "--state", "OUTPUT=INPUT",
      "Feed an output to an input of the next sample",
      [&](StringRef text) { return readState(text, options.states); }));
}

static void addEntries(CLI::App &app, driver::EntryOptions &entries) {
  repeatable(
      addOption(app, "--uint8-input", "INPUT=SCALE,OFFSET",
                "Add NAME_invoke_uint8, which takes it as bytes",
                [&](StringRef text) { return readByteInput(text, entries); }));
  repeatable(addOption(
      app, "--raw", "TENSOR=F[,SCALE]", "Its format in NAME_invoke_raw",
      [&](StringRef text) { return readRawTensor(text, entries); }));
  app.add_flag("--selftest", entries.selftest,
               "Add NAME_selftest, which checks a stored sample");
}

static void describe(CLI::App &app, driver::QuantizeOptions &options) {
  addOption(app, "-o", "DIR", "The output folder (default: NAME.posit)",
            store(options.outputFolder));
  addOption(app, "--name", "NAME",
            "The C prefix (default: from the file's name)",
            [&](StringRef text) {
              options.name = text;
              return codegen::checkLibraryName(text);
            });
  addData(app, options);
  addRequest(app, options);
  addNetwork(app, options);
  startGroup(app, "The library");
  addOption(app, "--threads", "N", "Let a call share its work among N threads",
            [&](StringRef text) {
              return codegen::parseThreads(text).moveInto(
                  options.target.threads);
            });
  addEntries(app, options.entries);
  repeatable(addOption(
      app, "--emit", "STAGE", "Also write a stage:\n" + listStages(),
      [&](StringRef text) { return readStage(text, options.stages); }));
  app.callback([&] {
    checkRounding(app, options);
    checkBudgetData(options);
    checkData(options);
  });
}

static void describe(CLI::App &app, driver::SweepOptions &options) {
  repeatable(addOption(app, "--formats", "A,B,...",
                       "Each is a format (8, posit8e1, fp32), W/A for\n"
                       "weights and activations (4/8), or auto",
                       [&](StringRef text) {
                         return readSweepEntries(text, options.formats);
                       }))
      ->required();
  addOption(app, "-o", "FILE",
            "Also write the result: a page of charts\nfor FILE.html, and "
            "otherwise JSON",
            store(options.outputPath));
  addData(app, options);
  addCalibration(app, options.request);
  addNetwork(app, options);
  app.callback([&] { checkData(options); });
}

static void describe(CLI::App &app, driver::InspectOptions &options) {
  addOption(app, "MODEL.onnx", "", "The model", store(options.modelPath))
      ->required();
  addPins(app, options.pins);
  addCut(app, options.outputs);
}

static void addFolder(CLI::App &app, std::string &folder) {
  addOption(app, "DIR", "", "An output folder", store(folder))->required();
}

static void describe(CLI::App &app, driver::RunOptions &options) {
  addFolder(app, options.folder);
  addOption(app, "--input", "DATA", "The samples: a file or a folder",
            store(options.inputPath))
      ->required();
  addOption(app, "--output", "Y.npz", "Where to write the outputs",
            store(options.outputPath))
      ->required();
  addDataFlags(app, options.data);
}

static void describe(CLI::App &app, driver::EvaluateOptions &options) {
  addFolder(app, options.folder);
  addOption(app, "--data", "DATA", "The samples, with any labels",
            store(options.dataPath))
      ->required();
  addOption(app, "--model", "MODEL.onnx",
            "The model (default: the path in the plan)",
            store(options.modelPath));
  addLabelFlags(app, options.data);
  addDataFlags(app, options.data);
}

static void describe(CLI::App &app, driver::BenchOptions &options) {
  addFolder(app, options.folder);
  addOption(app, "--input", "DATA",
            "Time its first sample (default: a synthetic one)",
            store(options.inputPath));
  addOption(app, "--threads", "N", "Use fewer threads than it was built for",
            [&](StringRef text) {
              return codegen::parseThreads(text).moveInto(options.threads);
            });
  app.add_flag("--profile", options.profiles, "Also measure each kernel");
  addDataFlags(app, options.data);
}

static std::vector<OptionInfo> listOptions(const CLI::App &app) {
  std::vector<OptionInfo> options;
  for (const CLI::Option *option : app.get_options())
    if (option->nonpositional() && option != app.get_help_ptr() &&
        option != app.get_version_ptr())
      options.push_back({option->get_name(), option->get_option_text(),
                         option->get_multi_option_policy() ==
                             CLI::MultiOptionPolicy::TakeAll});
  return options;
}

namespace {
struct Command {
  StringLiteral name;
  StringLiteral summary;
  StringLiteral examples;
  Expected<Invocation> (*parse)(CLI::App &, ArrayRef<const char *>);
};
} // namespace

/// It is the likely cause of whatever else is wrong.
static std::optional<std::string> findUnknownOption(const CLI::App &app) {
  for (const std::string &word : app.remaining()) {
    const StringRef name = StringRef(word).split('=').first;
    if (!name.starts_with('-') || name.ltrim('-').empty())
      continue;
    Spelling spelling(name);
    for (const CLI::Option *option : app.get_options())
      for (const std::string &known : option->get_lnames())
        spelling.consider("--" + known);
    return formatv("unknown option '{0}'{1}", name, spelling.suggest());
  }
  return std::nullopt;
}

template <typename Options>
static Expected<Invocation> parseAs(CLI::App &app,
                                    ArrayRef<const char *> arguments) {
  Options options;
  bool json = false;
  app.add_flag("--json", json, "Print the result as JSON");
  describe(app, options);
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::CallForHelp &) {
    return Invocation{ShowText{app.help(), listOptions(app)}};
  } catch (const CLI::CallForVersion &version) {
    return Invocation{ShowText{std::string(version.what()) + '\n'}};
  } catch (const CLI::ParseError &error) {
    return createStringError(findUnknownOption(app).value_or(error.what()));
  }
  return Invocation{std::move(options), json};
}

// These are not CLI11's subcommands, which would accept the main command's
// options in silence, and take a model named `run` for one anywhere.
static constexpr std::array<Command, 5> commands = {{
    {"inspect",
     "Show a model's inputs, outputs, ops and all that is unsupported",
     "\n  posit-quantize inspect model.onnx --dim batch=1",
     parseAs<driver::InspectOptions>},
    {"run", "Run what was built, and write its outputs",
     "\n  posit-quantize run out --input x.npy --output y.npz",
     parseAs<driver::RunOptions>},
    {"eval", "Compare what was built with FP32",
     "\n  posit-quantize eval out --data test.npz --json",
     parseAs<driver::EvaluateOptions>},
    {"bench", "Measure latency, or count instructions in QEMU",
     "\n  posit-quantize bench out --profile", parseAs<driver::BenchOptions>},
    {"sweep", "Compare many formats: accuracy against size",
     "\n  posit-quantize sweep model.onnx --calib calib.npz --formats "
     "4/8,6/8,8,auto",
     parseAs<driver::SweepOptions>},
}};

static std::string makeFooter(StringRef examples) {
  return formatv("Examples:{0}\n\nExit status: 0 done, 1 refused or a budget "
                 "missed, 2 wrong usage.",
                 examples);
}

/// A first word that is nearly a command's name is no model, unless it exists.
static Error checkCommandSpelling(StringRef word) {
  const std::string hint =
      Spelling(word)
          .considerAll(map_range(commands, std::mem_fn(&Command::name)))
          .suggest();
  if (hint.empty() || word.find_first_of("-./") != StringRef::npos ||
      sys::fs::exists(word))
    return Error::success();
  return createStringError("unknown command '" + word + "'" + hint);
}

Expected<Invocation> driver::parseCommandLine(int argc, const char *const *argv) {
  const ArrayRef<const char *> arguments(argv, argc);
  std::string footer = "Commands, each with its own --help:\n";
  for (const Command &command : commands) {
    if (argc > 1 && command.name == arguments[1]) {
      CLI::App app(command.summary.str(),
                   "posit-quantize " + command.name.str());
      app.footer(makeFooter(command.examples));
      return command.parse(app, arguments.drop_front());
    }
    footer += formatv("  {0,-9}{1}\n", command.name, command.summary);
  }
  if (argc > 1)
    if (Error error = checkCommandSpelling(arguments[1]))
      return error;
  CLI::App app("Compiles an ONNX model to a C library that stores posits",
               "posit-quantize");
  app.set_version_flag("--version", "posit-quantize " PQ_VERSION,
                       "Print the version and exit");
  app.footer(footer + '\n' + makeFooter(mainExamples));
  return parseAs<driver::QuantizeOptions>(app, arguments);
}

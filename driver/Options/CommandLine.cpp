//===- CommandLine.cpp - Reads the arguments ------------------------------===//

#include "driver/Options/CommandLine.h"
#include "driver/Options/OptionTable.h"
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

namespace {
struct Subcommand {
  StringLiteral name;
  StringLiteral summary;
  StringLiteral examples;
  Command defaults;
};
} // namespace

// These are not CLI11's subcommands, which would accept the main command's
// options in silence, and take a model named `run` for one anywhere.
static std::vector<Subcommand> listSubcommands() {
  return {
      {"inspect",
       "Show a model's inputs, outputs, ops and all that is unsupported",
       "\n  posit-quantize inspect model.onnx --dim batch=1", InspectOptions()},
      {"run", "Run what was built, and write its outputs",
       "\n  posit-quantize run out --input x.npy --output y.npz", RunOptions()},
      {"eval", "Compare what was built with FP32",
       "\n  posit-quantize eval out --data test.npz --json", EvaluateOptions()},
      {"bench", "Measure latency, or count instructions in QEMU",
       "\n  posit-quantize bench out --profile", BenchOptions()},
      {"sweep", "Compare many formats: accuracy against size",
       "\n  posit-quantize sweep model.onnx --calib calib.npz --formats "
       "4/8,6/8,8,auto",
       SweepOptions()},
      {"export", "Write codes for a test bench, or the network as ONNX",
       "\n  posit-quantize export out --input x.npy -o vectors"
       "\n  posit-quantize export out -o quantized.onnx",
       ExportOptions()}};
}

Command driver::getDefaults(StringRef name) {
  for (const Subcommand &subcommand : listSubcommands())
    if (subcommand.name == name)
      return subcommand.defaults;
  return QuantizeOptions();
}

static void addOption(CLI::App &app, const Option &row) {
  auto read = [&row](const std::string &value) {
    if (Error error = value.empty() ? createStringError("the value is empty")
                                    : row.value.read(value))
      // CLI11 has no other way to stop; `parse` catches this.
      throw CLI::ValidationError(row.name, toString(std::move(error)));
  };
  if (row.value.type == ValueType::Flag) {
    app.add_flag_callback(
           row.name, [&row] { cantFail(row.value.read("")); }, row.help)
        ->group(row.group);
    return;
  }
  auto readAll = [read](const CLI::results_t &values) {
    for_each(values, read);
    return true;
  };
  CLI::Option *option =
      app.add_option(row.name, CLI::callback_t(readAll), row.help)
          ->option_text(row.valueName)
          ->group(row.group)
          ->required(row.isRequired);
  if (row.repeat == Option::Repeat::LastWins)
    option->take_last();
  else if (row.repeat == Option::Repeat::Accumulates)
    option->take_all();
}

/// Refuses options that make no sense together.
static Error checkData(const ModelOptions &options) {
  if (!options.calibrationPath.empty())
    return Error::success();
  if (!options.calibrationLabelsPath.empty())
    return createStringError("--calib-labels requires --calib");
  if (!options.data.labelsPath.empty() && options.evaluationPath.empty())
    return createStringError("--labels needs --eval or --calib");
  if (options.baselines && !options.baselines->empty())
    return createStringError(
        "--compare needs --calib, to fit the formats that it simulates");
  return Error::success();
}

static Error checkQuantize(const CLI::App &app,
                           const QuantizeOptions &options) {
  // Beside a plan, --rounding can only say what the hooks do.
  if (!options.planPath.empty())
    for (const std::string name :
         {"--format", "--weights", "--activations", "--override", "--scales",
          "--without", "--rounding", "--prefer"})
      if (app.count(name) && (name != "--rounding" || !options.target.hooks))
        return createStringError(name + " excludes --plan");

  // The search for widths sees only --calib; a saved plan is only checked.
  const quantizer::Budget &budget = options.request.budget;
  if (options.request.getPreference() != quantizer::Preference::Accuracy &&
      (budget.limitsAccuracy() || budget.limitsSize()))
    return createStringError("a budget goes only with --prefer accuracy");
  if (options.request.preference == quantizer::Preference::Speed &&
      options.calibrationPath.empty())
    return createStringError("--prefer speed needs --calib");
  if (budget.limitsAccuracy() && options.calibrationPath.empty()) {
    const std::string name = budget.maxDrop ? "--max-drop" : "--min-sqnr";
    if (options.planPath.empty())
      return createStringError(name + " needs --calib, to choose the widths");
    if (options.evaluationPath.empty())
      return createStringError(name +
                               " needs --eval or --calib, to check the plan");
  }
  return checkData(options);
}

static Error checkExport(const ExportOptions &options) {
  if (options.writesOnnx() == options.dataPath.empty())
    return Error::success();
  return createStringError(
      options.writesOnnx()
          ? "an ONNX file holds no samples; leave out --input, or give -o a "
            "folder"
          : "a test bench needs --input; for the network, end -o in .onnx");
}

/// An unknown option is the likely cause of whatever else is wrong.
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

/// A recent CLI11 would reflow a footer, and give its own options a group.
static Expected<Invocation> parse(CLI::App &app, const Command &defaults,
                                  const std::string &footer,
                                  ArrayRef<const char *> arguments) {
  Invocation invocation{defaults};
  app.add_flag("--json", invocation.json, "Print the result as JSON");
  for (CLI::Option *option : app.get_options())
    option->group("Options");
  const OptionTable table = listOptions(invocation.command);
  for (const Option &row : table)
    addOption(app, row);
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::CallForHelp &) {
    return Invocation{defaults, /*json=*/false,
                      StringRef(app.help()).rtrim().str() + "\n\n" + footer};
  } catch (const CLI::CallForVersion &version) {
    return Invocation{defaults, /*json=*/false,
                      std::string(version.what()) + '\n'};
  } catch (const CLI::ParseError &error) {
    return createStringError(findUnknownOption(app).value_or(error.what()));
  }
  if (const auto *options = std::get_if<QuantizeOptions>(&invocation.command))
    if (Error error = checkQuantize(app, *options))
      return error;
  if (const auto *options = std::get_if<SweepOptions>(&invocation.command))
    if (Error error = checkData(*options))
      return error;
  if (const auto *options = std::get_if<ExportOptions>(&invocation.command))
    if (Error error = checkExport(*options))
      return error;
  return invocation;
}

static std::string makeFooter(StringRef examples) {
  return formatv("Examples:{0}\n\nExit status: 0 done, 1 refused or a budget "
                 "missed, 2 wrong usage.\n",
                 examples);
}

Expected<Invocation>
driver::parseCommandLine(ArrayRef<const char *> arguments) {
  const StringRef first = arguments.size() > 1 ? arguments[1] : "";
  Spelling spelling(first);
  std::string footer = "Commands, each with its own --help:\n";
  for (const auto &[name, summary, examples, defaults] : listSubcommands()) {
    if (name == first) {
      CLI::App app(summary.str(), "posit-quantize " + name.str());
      return parse(app, defaults, makeFooter(examples), arguments.drop_front());
    }
    spelling.consider(name);
    footer += formatv("  {0,-9}{1}\n", name, summary);
  }
  // A word that is nearly a command's name is no model, unless it exists.
  if (const std::string hint = spelling.suggest();
      !hint.empty() && first.find_first_of("-./") == StringRef::npos &&
      !sys::fs::exists(first))
    return createStringError("unknown command '" + first + "'" + hint);

  CLI::App app("Compiles an ONNX model to a C library that stores posits",
               "posit-quantize");
  app.set_version_flag("--version", "posit-quantize " PQ_VERSION,
                       "Print the version and exit");
  return parse(app, QuantizeOptions(), footer + '\n' + makeFooter(mainExamples),
               arguments);
}

//===- OptionTable.cpp - Every option of every command --------------------===//

#include "driver/Options/OptionTable.h"
#include "codegen/Library/Library.h"
#include "driver/Options/Values.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

using enum Option::Repeat;
using quantizer::FormatRequest;

static Option::Value text(ValueReader read) {
  return {ValueType::Text, std::move(read)};
}

template <typename T>
static Option::Value text(T &place, Error (*read)(StringRef, T &)) {
  return text([&place, read](StringRef word) { return read(word, place); });
}

template <typename T, typename Parsed>
static Option::Value text(T &place, Expected<Parsed> (*parse)(StringRef)) {
  return text(
      [&place, parse](StringRef word) { return parse(word).moveInto(place); });
}

static Option::Value text(std::string &place) {
  return text([&place](StringRef word) {
    place = word;
    return Error::success();
  });
}

static Option::Value path(std::string &place) {
  return {ValueType::Path, text(place).read};
}

static Option::Value flag(bool &place) {
  return {ValueType::Flag, [&place](StringRef) {
            place = true;
            return Error::success();
          }};
}

template <typename T>
static Option::Value choice(T &place,
                            const std::vector<std::pair<StringRef, T>> &choices,
                            ValueType type = ValueType::Text) {
  return {type, [&place, choices](StringRef word) -> Error {
            for (const auto &[name, value] : choices)
              if (name == word) {
                place = value;
                return Error::success();
              }
            return refuseValue(join(make_first_range(drop_end(choices)), ", ") +
                                   " or " + choices.back().first,
                               word);
          }};
}

/// NAME=VALUE, split at the last '=', since an ONNX name may hold one. `form`
/// describes it in an error.
template <typename T, typename Parse>
static Option::Value keyed(std::map<std::string, T> &place, Parse parse,
                           StringRef form, ValueType type = ValueType::Text) {
  return {type, [&place, parse, form](StringRef word) -> Error {
            const auto [name, valueText] = word.rsplit('=');
            const std::optional<T> value = parse(valueText);
            if (name.empty() || !word.contains('=') || !value)
              return refuseValue(form, word);
            if (place.try_emplace(name.str(), *value).first->second != *value)
              return createStringError("'" + name +
                                       "' is given two different values");
            return Error::success();
          }};
}

static Error readPackage(StringRef word, std::set<codegen::Package> &packages) {
  std::vector<std::pair<StringRef, codegen::Package>> choices;
  for (auto [number, name] : enumerate(codegen::packageNames))
    choices.emplace_back(name, static_cast<codegen::Package>(number));
  codegen::Package package{};
  if (Error error = choice(package, choices).read(word))
    return error;
  packages.insert(package);
  return Error::success();
}

static Option required(Option option) {
  option.isRequired = true;
  return option;
}

static void add(OptionTable &table, StringRef group, ArrayRef<Option> rows) {
  for (const Option &row : rows)
    table.emplace_back(row).group = group;
}

static void addLabels(OptionTable &table, eval::DataOptions &data) {
  add(table, "Reading data",
      {{"--labels", "FILE", "The labels for the comparison: .npy, text or CSV",
        path(data.labelsPath)},
       {"--classes", "FILE", "The model's classes, one name to a line",
        path(data.classesPath)}});
}

static void addDataForms(OptionTable &table, eval::DataOptions &data) {
  add(table, "Reading data",
      {{"--label-column", "COLUMN",
        "A table's labels: a name, a number from 1,\nfirst, last or none",
        text(data.labelColumn)},
       {"--ignore-columns", "COLUMN[,COLUMN]",
        "A table's columns that are no inputs",
        text(data.ignoredColumns, readColumns), Accumulates},
       {"--header", "yes|no", "Whether a table has one (default: detected)",
        choice(data.hasHeader, {{"yes", true}, {"no", false}},
               ValueType::YesOrNo)},
       {"--separator", "NAME",
        "comma, semicolon, tab, bar or space\n(default: detected)",
        choice(data.separator, {{"comma", ','},
                                {"semicolon", ';'},
                                {"tab", '\t'},
                                {"bar", '|'},
                                {"space", ' '}})},
       {"--decimal", "point|comma",
        "A table's decimal mark (default: detected)",
        choice(data.decimalMark, {{"point", '.'}, {"comma", ','}})}});

  for (const auto &step : eval::listPreprocessingOptions()) {
    const std::string name = step.name.str();
    auto read = [name, &data](StringRef word) {
      data.preprocessing[name] = word;
      return eval::checkPreprocessingOption(name, word);
    };
    const bool takesSizes = name == "resize" || name == "crop";
    add(table, "Preprocessing pictures",
        {{"--" + name,
          step.valueName.str(),
          step.description.str(),
          {takesSizes ? ValueType::Sizes : ValueType::Text, read}}});
  }
}

static void addData(OptionTable &table, ModelOptions &options) {
  add(table, "Data",
      {{"--calib", "DATA", "Calibration samples: a file or a folder",
        path(options.calibrationPath)},
       {"--eval", "DATA", "Samples for the comparison, with any labels",
        path(options.evaluationPath)},
       {"--compare", "LIST",
        "Simulate these, on every sample: none, all, or\n"
        "formats such as int8, fp8-e5m2, mxfp4, int6/int6",
        text(options.baselines, parseBaselines)}});
  addLabels(table, options.data);
  add(table, "Reading data",
      {{"--calib-labels", "FILE", "Those of --calib, for --max-drop",
        path(options.calibrationLabelsPath)}});
  addDataForms(table, options.data);
}

static void addCalibration(OptionTable &table, quantizer::Request &request) {
  using enum quantizer::ScaleKind;
  using enum quantizer::Preference;
  add(table, "Formats",
      {{"--prefer", "GOAL",
        "accuracy, balanced or speed (default: balanced,\n"
        "or accuracy with a format or a budget)",
        choice(request.preference, {{"accuracy", Accuracy},
                                    {"balanced", Balanced},
                                    {"speed", Speed}})},
       {"--override", "PATTERN=F",
        "The format of the tensors or nodes that match",
        text(request.overrides, readOverride), Accumulates},
       {"--rounding", "MODE", "nearest (default) or truncate",
        text(request.rounding, quantizer::parseRounding)},
       {"--scales", "KIND", "any (default), pow2 or none",
        choice(request.scales,
               {{"any", Any}, {"pow2", PowerOfTwo}, {"none", None}})},
       {"--effort", "LEVEL",
        "normal (default), or high to round each layer\nagain for its rounded "
        "inputs",
        choice(request.techniques.reconstruction,
               {{"normal", false}, {"high", true}})},
       {"--without", "LIST",
        "Calibrate with none of these: compensation,\n"
        "bias-correction, shifts, offsets, groups,\n"
        "input-rounding",
        text(request.techniques, readWithout), Accumulates}});
}

static void addGraph(OptionTable &table, ModelOptions &options) {
  const StringRef form = "NAME=N or NAME=MIN..MAX, as in batch=4 or time=1..99";
  auto readDim = [pin = keyed(options.pins.dims, parseSize, form).read,
                  vary = keyed(options.pins.ranges, parseRange, form).read](
                     StringRef word) {
    return word.rsplit('=').second.contains("..") ? vary(word) : pin(word);
  };
  auto readBound = [read = keyed(options.pins.bounds, parseSize,
                                 "N or NAME=N, as in boxes=100")
                               .read](StringRef word) {
    return read(word.contains('=')
                    ? word.str()
                    : (importer::anyLengthName + "=" + word).str());
  };
  add(table, "Shapes and graph",
      {{"--dim", "NAME=N",
        "Pin an open size by its name;\nNAME=MIN..MAX lets it vary from call "
        "to call",
        text(readDim), Accumulates},
       {"--bound", "NAME=N",
        "Bound a length that depends on the data;\nN alone bounds all that the "
        "graph does not",
        text(readBound), Accumulates},
       {"--context", "N", "Build a language model that keeps N tokens",
        text(options.pins.context, parseContext)},
       {"--shape", "INPUT=1x3x224x224", "Pin an input's shape",
        keyed(options.pins.shapes, parseShape,
              "INPUT=SHAPE, as in image=1x3x224x224", ValueType::Sizes),
        Accumulates},
       {"--const", "INPUT=VALUE", "Make an input a constant",
        keyed(options.pins.constants, std::mem_fn(&StringRef::str),
              "INPUT=VALUE, as in rate=16000"),
        Accumulates},
       {"--inputs", "NAME[,NAME]", "Cut the graph: make these tensors inputs",
        text(options.inputs, readOutputs), Accumulates},
       {"--outputs", "NAME[,NAME]",
        "Cut the graph: make these tensors its outputs",
        text(options.outputs, readOutputs), Accumulates}});
}

static void addTargetAndGraph(OptionTable &table, ModelOptions &options) {
  codegen::TargetRequest &target = options.target;
  auto readTarget = [&target](StringRef name) {
    target.name = name;
    return codegen::Target::resolve({name.str()}).takeError();
  };
  add(table, "Target",
      {{"--target", "T", "The machine to compile for (default: host)",
        text(readTarget)},
       {"--triple", "TRIPLE", "Another machine, by LLVM's triple,",
        text(target.triple)},
       {"--cpu", "CPU", "its CPU,", text(target.cpu)},
       {"--features", "+A,-B", "and its features", text(target.features)},
       {"--arith", "MODE", "float or posit (default: float, given an FPU)",
        text(target.arithmetic, codegen::parseArithmetic)},
       {"--float-abi", "ABI", "On 32-bit Arm: soft (no FPU), softfp or hard",
        text(target.floatAbi, codegen::parseFloatAbi)},
       {"--posit-hooks", "F", "Call your C functions for a quire of format F",
        text(target.hooks, parsePosit)}});
  addGraph(table, options);
  add(table, "Shapes and graph",
      {{"--state", "OUTPUT=INPUT",
        "Feed an output to an input of the next sample",
        text(options.states, readState), Accumulates}});
}

static void addRows(OptionTable &table, QuantizeOptions &options) {
  quantizer::Request &request = options.request;
  auto readName = [&options](StringRef name) {
    options.name = name;
    return codegen::checkLibraryName(name);
  };
  auto readFormat = [&request](StringRef word) {
    Error error = FormatRequest::parse(word).moveInto(request.weights);
    request.activations = request.weights;
    return error;
  };
  add(table, "Options",
      {{"-o", "DIR", "The output folder (default: NAME.posit)",
        path(options.outputFolder)},
       {"--name", "NAME", "The C prefix (default: from the file's name)",
        text(readName)}});
  addData(table, options);
  // A report's advice adds --weights or --activations to a command that may
  // have them already.
  add(table, "Formats",
      {{"--format", "F", "A width (8), a posit (posit8e1) or fp32",
        text(readFormat)},
       {"--weights", "F", "The same, for weights alone",
        text(request.weights, FormatRequest::parse), LastWins},
       {"--activations", "F", "The same, for activations alone",
        text(request.activations, FormatRequest::parse), LastWins}});
  addCalibration(table, request);
  add(table, "Formats",
      {{"--plan", "FILE", "Take the formats from a plan.json instead",
        path(options.planPath)}});
  add(table, "Budgets",
      {{"--max-drop", "POINTS", "Lose at most this much top-1",
        text(request.budget.maxDrop, parsePoints)},
       {"--min-sqnr", "DB", "Keep every output this close to FP32",
        text(request.budget.minSqnr, parseDecibels)},
       {"--max-flash", "BYTES", "Limit code and constants (K is 1024, kB 1000)",
        text(request.budget.maxFlash, parseBytes)},
       {"--max-ram", "BYTES", "Limit the arena, with any cache",
        text(request.budget.maxRam, parseBytes)}});
  addTargetAndGraph(table, options);
  add(table, "The library",
      {{"--threads", "N", "Let a call share its work among N threads",
        text(options.target.threads, codegen::parseThreads)},
       {"--uint8-input", "INPUT=SCALE,OFFSET",
        "Add NAME_invoke_uint8, which takes it as bytes",
        keyed(options.entries.bytes, parseByteMappings,
              "INPUT=SCALE,OFFSET, as in image=1/255,0"),
        Accumulates},
       {"--raw", "TENSOR=F[,SCALE]", "Its format in NAME_invoke_raw",
        keyed(options.entries.raw, parseRawCoding,
              "NAME=F[,SCALE] with a fixed format and a power of two, as in "
              "image=posit8e0,1/4"),
        Accumulates},
       {"--selftest", "", "Add NAME_selftest, which checks a stored sample",
        flag(options.entries.selftest)},
       {"--package", "KIND",
        "Also write it for arduino, platformio, zephyr,\nesp-idf or cmake",
        text(options.packages, readPackage), Accumulates},
       {"--emit", "STAGE", "Also write a stage:\n" + listStages(),
        text(options.stages, readStage), Accumulates},
       {"--verbose", "", "Print every table, and not only the summary",
        flag(options.isVerbose)}});
}

static void addRows(OptionTable &table, SweepOptions &options) {
  add(table, "Options",
      {required({"--formats", "A,B,...",
                 "Each is a format (8, posit8e1, fp32), W/A for\n"
                 "weights and activations (4/8), or auto",
                 text(options.formats, readSweepEntries), Accumulates}),
       {"-o", "FILE",
        "Also write the result: a page of charts\n"
        "for FILE.html, and otherwise JSON",
        path(options.outputPath)}});
  addData(table, options);
  addCalibration(table, options.request);
  addTargetAndGraph(table, options);
}

static void addRows(OptionTable &table, InspectOptions &options) {
  addGraph(table, options);
}

static void addRows(OptionTable &table, RunOptions &options) {
  add(table, "Options",
      {required({"--input", "DATA", "The samples: a file or a folder",
                 path(options.dataPath)}),
       required(
           {"--output", "Y.npz",
            "Where to write the outputs;\nFOLDER/ gets a file for each sample",
            path(options.outputPath)})});
  addDataForms(table, options.data);
}

static void addRows(OptionTable &table, EvaluateOptions &options) {
  add(table, "Options",
      {required({"--data", "DATA", "The samples, with any labels",
                 path(options.dataPath)}),
       {"--model", "MODEL.onnx", "The model (default: the path in the plan)",
        path(options.modelPath)}});
  addLabels(table, options.data);
  addDataForms(table, options.data);
}

static void addRows(OptionTable &table, BenchOptions &options) {
  add(table, "Options",
      {{"--input", "DATA", "Time its first sample (default: a synthetic one)",
        path(options.dataPath)},
       {"--threads", "N", "Use fewer threads than it was built for",
        text(options.threads, codegen::parseThreads)},
       {"--profile", "", "Also measure each kernel", flag(options.profiles)}});
  addDataForms(table, options.data);
}

static void addRows(OptionTable &table, ExportOptions &options) {
  auto readTraced = [&options](StringRef word) {
    return word.getAsInteger(10, options.tracedSamples) ||
                   options.tracedSamples < 0
               ? refuseValue("a number of samples", word)
               : Error::success();
  };
  add(table, "Options",
      {required({"-o", "PATH",
                 "MODEL.onnx for the quantized network,\nor a folder for a "
                 "test bench",
                 path(options.outputPath)}),
       {"--input", "DATA", "The samples for a test bench",
        path(options.dataPath)},
       {"--trace", "N", "Trace a quire on the first N samples (default: 1)",
        text(readTraced)},
       {"--model", "MODEL.onnx", "The model (default: the path in the plan)",
        path(options.modelPath)}});
  addDataForms(table, options.data);
}

static Option getPositional(ModelOptions &options) {
  return {"MODEL.onnx", "", "The model", path(options.modelPath)};
}

static Option getPositional(LibraryOptions &options) {
  return {"DIR", "", "An output folder", path(options.folder)};
}

OptionTable driver::listOptions(Command &command) {
  OptionTable table;
  std::visit(
      [&](auto &options) {
        add(table, "Options", required(getPositional(options)));
        addRows(table, options);
      },
      command);
  return table;
}

//===- Commands.cpp - Carries out the command's own options ---------------===//
//
// An exception from Python, KeyboardInterrupt among them, unwinds through the
// driver, whose destructors remove what was half written.
//
//===----------------------------------------------------------------------===//

#include "driver/Commands/Commands.h"
#include "data/Arrays/MemoryArray.h"
#include "data/ReadRequest.h"
#include "driver/Commands/Program.h"
#include "driver/Folder/Manifest.h"
#include "driver/Model/Network.h"
#include "driver/Options/CommandLine.h"
#include "driver/Options/OptionTable.h"
#include "python/bindings/Bindings.h"

#include <chrono>

using namespace llvm;
using namespace pq;
using namespace pq::python;

namespace {
/// Passes what the driver says to a Python object, and looks for signals.
class Relay {
public:
  explicit Relay(PyObject *call) : call(call) {}

  driver::Listener makeListener() {
    driver::Listener listener;
    listener.progress = [this](const Twine &next) {
      step = next.str();
      tell(0, 0);
    };
    listener.advance = [this](int64_t done, int64_t total) {
      if (Clock::now() - lastTold >= interval)
        tell(done, total);
    };
    listener.warning = [this](const Twine &message) {
      const auto gil = holdGil();
      callMethod(call, "warn", message.str());
    };
    return listener;
  }

private:
  using Clock = std::chrono::steady_clock;
  /// Taking the GIL from a busy thread costs milliseconds.
  static constexpr std::chrono::milliseconds interval{100};

  void tell(int64_t done, int64_t total) {
    const auto gil = holdGil();
    if (PyErr_CheckSignals() != 0)
      throw Raised();
    callMethod(call, "advance", step, done, total);
    lastTold = Clock::now();
  }

  PyObject *call;
  std::string step;
  Clock::time_point lastTold;
};

} // namespace

static driver::Workers makeWorkers(PyObject *queue) {
  auto submit = [queue](const std::string &task) {
    const auto gil = holdGil();
    callMethod(queue, "submit", Bytes{task});
  };
  auto takeAnswer = [queue] {
    const auto gil = holdGil();
    return read<std::string>(callMethod(queue, "take_answer").get());
  };
  return {submit, takeAnswer,
          read<std::optional<int64_t>>(getAttribute(queue, "shard_size").get()),
          read<size_t>(getAttribute(queue, "max_pending").get())};
}

static std::vector<const char *> toArguments(ArrayRef<std::string> words) {
  std::vector<const char *> arguments = {"posit-quantize"};
  for (const std::string &word : words)
    arguments.push_back(word.c_str());
  return arguments;
}

static int runProgram(const std::vector<std::string> &words) {
  return driver::runProgram(toArguments(words));
}

static auto parseCommand(const std::vector<std::string> &words) {
  return std::make_unique<driver::Command>(
      unwrap(driver::parseCommandLine(toArguments(words)), "UsageError")
          .command);
}

static driver::CommonOptions &getCommon(driver::Command &command) {
  return std::visit(
      [](auto &options) -> driver::CommonOptions & { return options; },
      command);
}

/// Python keeps `bytes` alive for as long as the command.
static void addArray(driver::Command *command, const std::string &path,
                     const std::string &name, const std::string &type,
                     const std::vector<int64_t> &shape, const Buffer &bytes,
                     const std::vector<std::vector<int64_t>> &sampleShapes) {
  const std::optional<DataType> element = parseDataType(type);
  if (!element)
    check(createStringError(path + ": '" + name + "' holds " + type +
                            ", which no model takes"));
  getCommon(*command).arrays[path].push_back(
      std::make_shared<eval::MemoryArray>(TensorSpec{name, *element, shape},
                                          bytes.get().data(),
                                          bytes.get().size(), sampleShapes));
}

static void setMetric(driver::Command *command, PyObject *metric,
                      double limit) {
  auto &options = std::get<driver::QuantizeOptions>(*command);
  options.metric = [metric](eval::Runner &library) {
    return lendToMetric(library, metric);
  };
  options.request.budget.minMetric = limit;
}

static auto executeCommand(driver::Command *given, PyObject *call,
                           std::optional<PyObject *> queue) {
  driver::Command command = *given;
  getCommon(command).modelAlias =
      read<std::string>(getAttribute(call, "model_alias").get());
  if (queue)
    getCommon(command).workers = makeWorkers(*queue);
  Relay relay(call);
  auto run = [&](const auto &options) {
    return withoutGil(
        [&] { return driver::execute(options, relay.makeListener()); });
  };
  const driver::Result result = unwrap(std::visit(run, command));
  return std::tuple(result.json, result.text, result.outputFolder,
                    result.missedBudgets);
}

using Shape = std::optional<std::vector<std::optional<int64_t>>>;
using Shapes = std::vector<std::pair<std::string, Shape>>;

/// The shape of each input that samples feed, with None for what is open.
static Shapes describeInputs(ArrayRef<importer::DeclaredInput> inputs,
                             const eval::StateNames &states) {
  Shapes shapes;
  for (const importer::DeclaredInput &input : inputs) {
    if (states.contains(input.name) || input.name == seedName)
      continue;
    Shape sizes;
    if (input.dims)
      transform(*input.dims, std::back_inserter(sizes.emplace()),
                std::mem_fn(&importer::DeclaredInput::Dim::size));
    shapes.emplace_back(input.name, sizes);
  }
  return shapes;
}

static Shapes listInputs(const driver::ModelOptions &options) {
  const importer::OnnxModel model = unwrap(withoutGil([&] {
    return importer::OnnxModel::load(options.modelPath, options.outputs,
                                     options.inputs);
  }));
  const std::vector<importer::DeclaredInput> inputs =
      options.pins.context == 0 ? model.getInputs().vec()
                                : unwrap(model.getDecoderInputs());
  return describeInputs(eval::getFedInputs(inputs, options.pins),
                        options.states);
}

static Shapes listInputs(const driver::QuantizeOptions &options) {
  driver::ModelOptions planned =
      static_cast<const driver::ModelOptions &>(options);
  if (!options.planPath.empty()) {
    const quantizer::ModelRecord record =
        unwrap(quantizer::readPlanWithoutCodes(options.planPath)).model;
    planned.inputs = record.inputs;
    planned.outputs = record.outputs;
    planned.pins = driver::getPins(record);
    planned.states = record.states;
  }
  return listInputs(planned);
}

static Shapes listInputs(const driver::LibraryOptions &options) {
  const driver::Manifest manifest =
      unwrap(driver::Manifest::read(options.folder));
  return describeInputs(eval::getFedInputs(manifest.signature),
                        manifest.states);
}

static Shapes listCommandInputs(driver::Command *command) {
  return std::visit([](const auto &options) { return listInputs(options); },
                    *command);
}

static auto listOptions(const std::string &name) {
  driver::Command command = driver::getDefaults(name);
  std::vector<std::tuple<std::string, std::string, int, bool>> rows;
  for (const driver::Option &row : driver::listOptions(command))
    rows.emplace_back(row.name, row.valueName, to_underlying(row.value.type),
                      row.repeat == driver::Option::Repeat::Accumulates);
  return rows;
}

static std::vector<std::string> listExternalFiles(const std::string &path) {
  return unwrap(withoutGil([&] { return importer::OnnxModel::load(path); }))
      .listExternalFiles();
}

static Bytes findModel(const std::string &folder) {
  return {unwrap(withoutGil([&] { return driver::findModel(folder); }))};
}

static auto startShardWorker(const std::string &folder,
                             const std::string &model) {
  driver::EvaluateOptions options;
  options.folder = folder;
  options.modelPath = model;
  return std::make_unique<driver::ShardWorker>(
      unwrap(withoutGil([&] { return driver::startShardWorker(options); })));
}

static Bytes answerShard(driver::ShardWorker *worker, const Buffer &task) {
  return {unwrap(withoutGil([&] { return (*worker)(task.getText()); }))};
}

static Bytes answerSweepTask(driver::Command *command, const Buffer &task) {
  return {unwrap(withoutGil([&] {
    return driver::answerSweepTask(std::get<driver::SweepOptions>(*command),
                                   task.getText());
  }))};
}

std::vector<PyMethodDef> python::listCommandFunctions() {
  return {define<runProgram>("run_program"),
          define<parseCommand>("parse_command"),
          define<listCommandInputs>("list_inputs"),
          define<addArray>("add_array"),
          define<setMetric>("set_metric"),
          define<executeCommand>("execute"),
          define<listOptions>("list_options"),
          define<listExternalFiles>("list_external_files"),
          define<findModel>("find_model"),
          define<startShardWorker>("start_shard_worker"),
          define<answerShard>("answer_shard"),
          define<answerSweepTask>("answer_sweep_task")};
}

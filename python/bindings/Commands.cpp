//===- Commands.cpp - Carries out the command's own options ---------------===//
//
// An exception from Python, KeyboardInterrupt among them, unwinds through the
// driver, whose destructors remove what was half written.
//
//===----------------------------------------------------------------------===//

#include "driver/Commands/Results.h"
#include "driver/Folder/Manifest.h"
#include "driver/Model/Network.h"
#include "driver/Options/CommandLine.h"
#include "driver/Workers/Workers.h"
#include "python/bindings/Bindings.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <chrono>

using namespace llvm;
using namespace pq;
using namespace pq::python;

using Words = std::vector<nb::bytes>;

template <typename Options>
static Options parse(const Words &words) {
  std::vector<const char *> arguments = {"posit-quantize"};
  for (const nb::bytes &word : words)
    arguments.push_back(word.c_str());
  return std::get<Options>(
      unwrap(driver::parseCommandLine(static_cast<int>(arguments.size()),
                                   arguments.data()),
             "UsageError")
          .command);
}

namespace {
/// Passes what the driver says to a Python object, and looks for signals.
class Relay {
public:
  explicit Relay(nb::handle hearer) : hearer(hearer) {}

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
      const nb::gil_scoped_acquire gil;
      hearer.attr("warn")(toText(message.str()));
    };
    return listener;
  }

private:
  using Clock = std::chrono::steady_clock;
  /// Taking the GIL from a busy thread costs milliseconds.
  static constexpr std::chrono::milliseconds interval{100};

  void tell(int64_t done, int64_t total) {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0)
      throw nb::python_error();
    hearer.attr("advance")(toText(step), done, total);
    lastTold = Clock::now();
  }

  nb::handle hearer;
  std::string step;
  Clock::time_point lastTold;
};

class ExecutorWorkers final : public driver::Workers {
public:
  explicit ExecutorWorkers(nb::handle queue) : queue(queue) {}

  void submit(const std::string &task) override {
    const nb::gil_scoped_acquire gil;
    queue.attr("submit")(toBytes(task));
  }

  std::string takeAnswer() override {
    const nb::gil_scoped_acquire gil;
    return view(nb::cast<nb::bytes>(queue.attr("take_answer")())).str();
  }

private:
  nb::handle queue;
};
} // namespace

/// As JSON, and as text.
template <typename Result>
static nb::tuple print(const Result &result) {
  std::string json;
  std::string text;
  raw_string_ostream jsonStream(json);
  raw_string_ostream textStream(text);
  driver::printJson(result, jsonStream);
  driver::printText(result, textStream);
  return nb::make_tuple(toText(json), toText(text));
}

template <typename Options, typename Result>
static Result carryOut(Expected<Result> (*command)(const Options &,
                                                   const driver::Listener &),
                       const Options &options, nb::handle hearer) {
  Relay relay(hearer);
  return unwrap(
      withoutGil([&] { return command(options, relay.makeListener()); }));
}

using Aliases = std::vector<std::pair<nb::bytes, std::string>>;

template <typename Options>
static void addAliases(Options &options, const Aliases &aliases) {
  for (const auto &[path, alias] : aliases)
    options.aliases[view(path).str()] = alias;
}

static nb::tuple
quantize(const Words &words, nb::handle hearer, const Aliases &aliases,
         const std::optional<std::pair<nb::callable, double>> &budget) {
  auto options = parse<driver::QuantizeOptions>(words);
  addAliases(options, aliases);
  if (budget) {
    options.metric = [&](eval::Runner &library) {
      return lendToMetric(library, budget->first);
    };
    options.request.budget.minMetric = budget->second;
  }
  const driver::QuantizeResult result =
      carryOut(driver::quantize, options, hearer);
  return nb::make_tuple(print(result), toText(result.outputFolder),
                        toText(result.miss));
}

static nb::tuple sweep(const Words &words, nb::handle hearer,
                       const Aliases &aliases,
                       const std::optional<nb::object> &queue) {
  auto options = parse<driver::SweepOptions>(words);
  addAliases(options, aliases);
  std::optional<ExecutorWorkers> workers;
  if (queue)
    options.workers = &workers.emplace(*queue);
  return print(carryOut(driver::sweep, options, hearer));
}

static nb::tuple evaluate(const Words &words, nb::handle hearer,
                          const Aliases &aliases,
                          const std::optional<nb::object> &queue,
                          std::optional<int64_t> shardSamples,
                          size_t maxPending) {
  auto options = parse<driver::EvaluateOptions>(words);
  addAliases(options, aliases);
  std::optional<ExecutorWorkers> workers;
  if (queue) {
    options.workers = &workers.emplace(*queue);
    workers->shardSamples = shardSamples;
    workers->maxPending = maxPending;
  }
  return print(carryOut(driver::evaluate, options, hearer));
}

static nb::tuple inspect(const Words &words) {
  const auto options = parse<driver::InspectOptions>(words);
  return print(unwrap(withoutGil([&] { return driver::inspect(options); })));
}

using Sizes = std::vector<std::optional<int64_t>>;

static std::optional<Sizes> getSizes(const importer::DeclaredInput &input,
                                     const importer::ImportOptions &pins) {
  if (auto shape = pins.shapes.find(input.name); shape != pins.shapes.end())
    return Sizes(shape->second.begin(), shape->second.end());
  if (!input.dims)
    return std::nullopt;
  Sizes sizes;
  for (const importer::DeclaredInput::Dim &dim : *input.dims) {
    const auto pin = pins.dims.find(dim.name);
    sizes.push_back(dim.size || pin == pins.dims.end() ? dim.size
                                                       : pin->second);
  }
  return sizes;
}

static nb::dict listFedInputs(const std::string &modelPath,
                              ArrayRef<std::string> outputs,
                              const importer::ImportOptions &pins,
                              const eval::StateNames &states) {
  const importer::OnnxModel model = unwrap(withoutGil(
      [&] { return importer::OnnxModel::load(modelPath, outputs); }));
  nb::dict shapes;
  for (const importer::DeclaredInput &input : model.getInputs())
    if (!pins.constants.contains(input.name) && !states.contains(input.name))
      shapes[toText(input.name)] = getSizes(input, pins);
  return shapes;
}

static nb::dict listFedInputs(const driver::ModelOptions &options) {
  return listFedInputs(options.modelPath, options.outputs, options.pins,
                       options.states);
}

static nb::dict listQuantizeInputs(const Words &words) {
  const auto options = parse<driver::QuantizeOptions>(words);
  if (options.planPath.empty())
    return listFedInputs(options);
  const quantizer::ModelRecord record =
      unwrap(quantizer::readPlanWithoutCodes(options.planPath)).model;
  return listFedInputs(options.modelPath, record.outputs,
                       driver::getPins(record), record.states);
}

static nb::dict listEvaluateInputs(const Words &words) {
  const driver::Manifest manifest = unwrap(
      driver::Manifest::read(parse<driver::EvaluateOptions>(words).folder));
  nb::dict shapes;
  for (const TensorSpec &input : manifest.signature.inputs)
    if (!manifest.states.contains(input.name))
      shapes[toText(input.name)] = input.shape;
  return shapes;
}

static nb::list listOptions(const Words &helpWords) {
  nb::list list;
  for (const driver::OptionInfo &option : parse<driver::ShowText>(helpWords).options)
    list.append(nb::make_tuple(option.name, option.valueName, option.repeats));
  return list;
}

static nb::list listExternalFiles(const nb::bytes &path) {
  const importer::OnnxModel model =
      unwrap(withoutGil([&] { return importer::OnnxModel::load(view(path)); }));
  nb::list files;
  for (const std::string &file : model.listExternalFiles())
    files.append(toText(file));
  return files;
}

static void defineWorkers(nb::module_ &module) {
  module.def("list_external_files", listExternalFiles);
  module.def("find_model", [](const nb::bytes &folder) {
    return toBytes(unwrap(
        withoutGil([&] { return driver::findModel(view(folder).str()); })));
  });
  module.def("answer_sweep_task",
             [](const Words &words, const nb::bytes &task) {
               const auto options = parse<driver::SweepOptions>(words);
               return toBytes(unwrap(withoutGil([&] {
                 return driver::answerSweepTask(options, view(task));
               })));
             });
  nb::class_<driver::ShardWorker>(module, "ShardWorker")
      .def("__init__",
           [](driver::ShardWorker *self, const nb::bytes &folder,
              const nb::bytes &model) {
             driver::EvaluateOptions options;
             options.folder = view(folder);
             options.modelPath = view(model);
             new (self) driver::ShardWorker(unwrap(withoutGil(
                 [&] { return driver::startShardWorker(options); })));
           })
      .def("answer", [](driver::ShardWorker &self, const nb::bytes &task) {
        return toBytes(unwrap(withoutGil([&] { return self(view(task)); })));
      });
}

void python::defineCommands(nb::module_ &module) {
  module.def("list_options", listOptions);
  module.def("list_quantize_inputs", listQuantizeInputs);
  module.def("list_evaluate_inputs", listEvaluateInputs);
  module.def("list_sweep_inputs", [](const Words &words) {
    return listFedInputs(parse<driver::SweepOptions>(words));
  });
  module.def("quantize", quantize, nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none());
  module.def("sweep", sweep, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("evaluate", evaluate, nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none(), nb::arg().none(), nb::arg());
  module.def("inspect", inspect);
  defineWorkers(module);
}

//===- Commands.cpp - Carries out the command's own options ---------------===//
//
// An exception from Python, KeyboardInterrupt among them, unwinds through the
// driver, whose destructors remove what was half written.
//
//===----------------------------------------------------------------------===//

#include "driver/Commands/Commands.h"
#include "data/Arrays/MemoryArray.h"
#include "data/ReadRequest.h"
#include "driver/Folder/Manifest.h"
#include "driver/Model/Network.h"
#include "driver/Options/CommandLine.h"
#include "driver/Options/OptionTable.h"
#include "python/bindings/Bindings.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <chrono>

using namespace llvm;
using namespace pq;
using namespace pq::python;

namespace {
/// Passes what the driver says to a Python object, and looks for signals.
class Relay {
public:
  explicit Relay(nb::handle call) : call(call) {}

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
      call.attr("warn")(toText(message.str()));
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
    call.attr("advance")(toText(step), done, total);
    lastTold = Clock::now();
  }

  nb::handle call;
  std::string step;
  Clock::time_point lastTold;
};

} // namespace

static driver::Workers makeWorkers(nb::handle queue) {
  auto submit = [queue](const std::string &task) {
    const nb::gil_scoped_acquire gil;
    queue.attr("submit")(toBytes(task));
  };
  auto takeAnswer = [queue] {
    const nb::gil_scoped_acquire gil;
    return view(nb::cast<nb::bytes>(queue.attr("take_answer")())).str();
  };
  return {submit, takeAnswer,
          nb::cast<std::optional<int64_t>>(queue.attr("shard_size")),
          nb::cast<size_t>(queue.attr("max_pending"))};
}

static void parse(driver::Command *self, const std::vector<nb::bytes> &words) {
  std::vector<const char *> arguments = {"posit-quantize"};
  for (const nb::bytes &word : words)
    arguments.push_back(word.c_str());
  new (self) driver::Command(
      unwrap(driver::parseCommandLine(arguments), "UsageError").command);
}

static driver::CommonOptions &getCommon(driver::Command &command) {
  return std::visit(
      [](auto &options) -> driver::CommonOptions & { return options; },
      command);
}

/// Python keeps `bytes` alive for as long as the command.
static void addArray(driver::Command &command, const std::string &path,
                     const std::string &name, const std::string &type,
                     const std::vector<int64_t> &shape,
                     const Vector<const uint8_t> &bytes,
                     const std::vector<std::vector<int64_t>> &sampleShapes) {
  const std::optional<DataType> element = parseDataType(type);
  if (!element)
    check(createStringError(path + ": '" + name + "' holds " + type +
                            ", which no model takes"));
  getCommon(command).arrays[path].push_back(std::make_shared<eval::MemoryArray>(
      TensorSpec{name, *element, shape}, view(bytes).data(), bytes.size(),
      sampleShapes));
}

static void setMetric(driver::Command &command, nb::handle metric,
                      double limit) {
  auto &options = std::get<driver::QuantizeOptions>(command);
  options.metric = [metric](eval::Runner &library) {
    return lendToMetric(library, metric);
  };
  options.request.budget.minMetric = limit;
}

static nb::tuple execute(driver::Command command, nb::handle call,
                         const std::optional<nb::object> &queue) {
  getCommon(command).modelAlias =
      nb::cast<std::string>(call.attr("model_alias"));

  if (queue)
    getCommon(command).workers = makeWorkers(*queue);
  Relay relay(call);
  auto run = [&](const auto &options) {
    return withoutGil(
        [&] { return driver::execute(options, relay.makeListener()); });
  };
  const driver::Result result = unwrap(std::visit(run, command));
  return nb::make_tuple(toText(result.json), toText(result.text),
                        toText(result.outputFolder),
                        toText(result.missedBudgets));
}

/// The shape of each input that samples feed, with None for what is open.
static nb::dict describeInputs(ArrayRef<importer::DeclaredInput> inputs,
                               const eval::StateNames &states) {
  nb::dict shapes;
  for (const importer::DeclaredInput &input : inputs) {
    if (states.contains(input.name) || input.name == seedName)
      continue;
    std::optional<std::vector<std::optional<int64_t>>> sizes;
    if (input.dims)
      transform(*input.dims, std::back_inserter(sizes.emplace()),
                std::mem_fn(&importer::DeclaredInput::Dim::size));
    shapes[toText(input.name)] = sizes;
  }
  return shapes;
}

static nb::dict listInputs(const driver::ModelOptions &options) {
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

static nb::dict listInputs(const driver::QuantizeOptions &options) {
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

static nb::dict listInputs(const driver::LibraryOptions &options) {
  const driver::Manifest manifest =
      unwrap(driver::Manifest::read(options.folder));
  return describeInputs(eval::getFedInputs(manifest.signature),
                        manifest.states);
}

static void defineOptions(nb::module_ &module) {
  using driver::Option;
  using enum driver::ValueType;
  nb::enum_<driver::ValueType>(module, "ValueType")
      .value("FLAG", Flag)
      .value("YES_OR_NO", YesOrNo)
      .value("PATH", Path)
      .value("SIZES", Sizes)
      .value("TEXT", Text);
  module.def("list_options", [](const std::string &name) {
    driver::Command command = driver::getDefaults(name);
    nb::list rows;
    for (const Option &row : driver::listOptions(command))
      rows.append(nb::make_tuple(row.name, row.valueName, row.value.type,
                                 row.repeat == Option::Repeat::Accumulates));
    return rows;
  });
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
  nb::class_<driver::Command>(module, "Command")
      .def("__init__", parse)
      .def("list_inputs",
           [](const driver::Command &self) {
             return std::visit(
                 [](const auto &options) { return listInputs(options); }, self);
           })
      .def("add_array", addArray, nb::keep_alive<1, 6>())
      .def("set_metric", setMetric, nb::keep_alive<1, 2>())
      .def("execute", execute, nb::arg(), nb::arg().none())
      .def("answer_sweep_task",
           [](const driver::Command &self, const nb::bytes &task) {
             return toBytes(unwrap(withoutGil([&] {
               return driver::answerSweepTask(
                   std::get<driver::SweepOptions>(self), view(task));
             })));
           });
  defineOptions(module);
  defineWorkers(module);
}

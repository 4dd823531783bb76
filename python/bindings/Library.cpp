//===- Library.cpp - Calls a compiled model from Python -------------------===//

#include "data/Elements.h"
#include "driver/Model/BuiltLibrary.h"
#include "python/bindings/Bindings.h"

#include "llvm/ADT/ScopeExit.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <mutex>

using namespace llvm;
using namespace pq;
using namespace pq::python;

/// The type of the elements, as NumPy spells it, and their bytes.
using Input = std::pair<std::string, Vector<const uint8_t>>;
using Buffers = std::vector<std::vector<char>>;

/// NumPy has no bfloat16.
static DataType getNumpyType(DataType type) {
  return type == DataType::BFloat16 ? DataType::Float32 : type;
}

static nb::list describe(ArrayRef<TensorSpec> tensors) {
  nb::list list;
  for (const TensorSpec &tensor : tensors)
    list.append(nb::make_tuple(
        toText(tensor.name), toText(getInfo(tensor.type).name), tensor.shape));
  return list;
}

static Error convertInput(const Input &input, const TensorSpec &spec,
                          std::vector<char> &result) {
  const std::optional<DataType> type = parseDataType(input.first);
  if (!type)
    return createStringError("its type is " + input.first +
                             ", but the model takes " +
                             getInfo(spec.type).name);
  const ArrayRef<char> bytes = view(input.second);
  if (std::ssize(bytes) != spec.getNumElements() * getInfo(*type).bytes)
    return createStringError("it has the wrong size");
  return eval::convertElements(*type, bytes, spec.type, result);
}

namespace {
class Library {
public:
  explicit Library(eval::Runner &lent)
      : signature(lent.getSignature()), runner(&lent) {}
  explicit Library(driver::BuiltLibrary built)
      : signature(built.manifest.signature), owned(std::move(built)),
        runner(&owned->runner) {
    restartCheck();
  }

  /// `index` is the sample's place in a batch, for messages.
  Expected<Buffers> run(ArrayRef<Input> inputs, int64_t index);

  /// Of the samples since the last call. After one warning, there are no more.
  std::vector<std::string> takeWarnings() {
    const std::scoped_lock lock(mutex);
    if (!ranges)
      return {};
    std::vector<std::string> warnings = ranges->getWarnings();
    if (warnings.empty())
      restartCheck();
    else
      ranges.reset();
    return warnings;
  }

  void close() {
    const std::scoped_lock lock(mutex);
    runner = nullptr;
  }

  const Signature signature;

private:
  void restartCheck() {
    ranges.emplace(owned->manifest.calibration.ranges, signature.inputs);
  }

  std::optional<driver::BuiltLibrary> owned;
  std::optional<eval::RangeCheck> ranges;
  /// There is one arena. No thread waits for this while it holds the GIL.
  std::mutex mutex;
  eval::Runner *runner;
};
} // namespace

Expected<Buffers> Library::run(ArrayRef<Input> inputs, int64_t index) {
  if (inputs.size() != signature.inputs.size())
    return createStringError("the number of inputs is wrong");
  eval::Sample sample;
  for (auto [input, spec] : zip_equal(inputs, signature.inputs))
    if (Error error = convertInput(input, spec, sample.inputs.emplace_back()))
      return createStringError("input '" + spec.name +
                               "': " + toString(std::move(error)));

  const std::scoped_lock lock(mutex);
  if (!runner)
    return createStringError("this session was lent to a metric, and ended "
                             "when the metric returned");
  if (ranges)
    ranges->add(sample, index);
  // The caller feeds any state, as with ONNX Runtime.
  if (Error error =
          runner->run(sample, runner->getStates().empty() ? index : 0))
    return error;
  Buffers outputs;
  for (auto [bytes, spec] : zip_equal(runner->getOutputs(), signature.outputs))
    if (Error error = eval::convertElements(
            spec.type, bytes, getNumpyType(spec.type), outputs.emplace_back()))
      return error;
  return outputs;
}

double python::lendToMetric(eval::Runner &runner, nb::handle metric) {
  const nb::gil_scoped_acquire gil;
  auto *library = new Library(runner);
  const nb::object owner = nb::cast(library, nb::rv_policy::take_ownership);
  const scope_exit closer([&] { withoutGil([&] { library->close(); }); });
  return nb::cast<double>(metric(owner));
}

void python::defineLibrary(nb::module_ &module) {
  nb::class_<Library>(module, "Library")
      .def("__init__",
           [](Library *self, const nb::bytes &folder) {
             new (self) Library(unwrap(withoutGil([&] {
               return driver::BuiltLibrary::open(view(folder).str());
             })));
           })
      .def_prop_ro(
          "inputs",
          [](const Library &self) { return describe(self.signature.inputs); })
      .def_prop_ro(
          "outputs",
          [](const Library &self) { return describe(self.signature.outputs); })
      .def("take_warnings",
           [](Library &self) {
             nb::list warnings;
             for (const std::string &warning :
                  withoutGil([&] { return self.takeWarnings(); }))
               warnings.append(toText(warning));
             return warnings;
           })
      .def("run",
           [](Library &self, const std::vector<Input> &inputs, int64_t index) {
             nb::list outputs;
             for (const std::vector<char> &bytes :
                  unwrap(withoutGil([&] { return self.run(inputs, index); })))
               outputs.append(nb::bytearray(bytes.data(), bytes.size()));
             return outputs;
           });
}

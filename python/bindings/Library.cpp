//===- Library.cpp - Calls a compiled model from Python -------------------===//

#include "data/Elements.h"
#include "driver/Model/BuiltLibrary.h"
#include "python/bindings/Bindings.h"

#include <mutex>

using namespace llvm;
using namespace pq;
using namespace pq::python;

/// The type of the elements, as NumPy spells it, a shape, and the bytes.
using Input = std::tuple<std::string, std::vector<int64_t>, Buffer>;
using Outputs = std::vector<std::pair<std::vector<int64_t>, Bytes>>;

/// NumPy has no bfloat16.
static DataType getNumpyType(DataType type) {
  return type == DataType::BFloat16 ? DataType::Float32 : type;
}

/// A length that varies is given as a formula in the sizes' names.
static auto describe(ArrayRef<TensorSpec> tensors, const Signature &signature) {
  std::vector<std::tuple<std::string, StringRef, std::vector<Object>>> list;
  for (const TensorSpec &tensor : tensors) {
    std::vector<Object> shape;
    for (const Extent &extent : tensor.getExtents())
      shape.push_back(extent.isFixed()
                          ? write(extent.max())
                          : write(extent.str(signature.getSizeNames())));
    list.emplace_back(tensor.name, getInfo(tensor.type).name, std::move(shape));
  }
  return list;
}

static Error convertInput(const Input &input, const TensorSpec &spec,
                          std::vector<char> &result) {
  const auto &[name, shape, elements] = input;
  const std::optional<DataType> type = parseDataType(name);
  if (!type)
    return createStringError("its type is " + name + ", but the model takes " +
                             getInfo(spec.type).name);
  const ArrayRef<char> bytes = elements.get();
  if (std::ssize(bytes) != product_of(shape) * getInfo(*type).bytes)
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
  Expected<Outputs> run(ArrayRef<Input> inputs, int64_t index);

  /// Empties a decoder's cache. `inputs` are all but its tokens.
  Error restart(ArrayRef<Input> inputs);
  /// Returns the logits that follow the last token.
  Expected<std::vector<float>> step(ArrayRef<int64_t> tokens);
  /// 0 unless it is a decoder.
  int64_t getContext() const {
    return owned && owned->manifest.isDecoder() ? signature.sizes.front().max
                                                : 0;
  }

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

static Expected<eval::Sample> makeSample(ArrayRef<Input> inputs,
                                         const Signature &signature) {
  if (inputs.size() != signature.inputs.size())
    return createStringError("the number of inputs is wrong");
  eval::Sample sample;
  std::vector<std::vector<int64_t>> shapes;
  for (auto [input, spec] : zip_equal(inputs, signature.inputs)) {
    shapes.push_back(std::get<1>(input));
    if (Error error = convertInput(input, spec, sample.inputs.emplace_back()))
      return createStringError("input '" + spec.name +
                               "': " + toString(std::move(error)));
  }
  if (Error error = signature.findSizes(shapes).moveInto(sample.sizes))
    return error;
  return sample;
}

Error Library::restart(ArrayRef<Input> inputs) {
  Expected<eval::Sample> sample =
      makeSample(inputs, {ArrayRef(signature.inputs).drop_back().vec(), {}});
  if (!sample)
    return sample.takeError();
  SmallVector<const void *> addresses;
  for (const std::vector<char> &input : sample->inputs)
    addresses.push_back(input.data());
  const std::scoped_lock lock(mutex);
  return eval::Runner::check(owned->runner.getExecutable().restart(addresses));
}

Expected<std::vector<float>> Library::step(ArrayRef<int64_t> tokens) {
  std::vector<float> logits(signature.outputs.front().shape.back());
  const std::scoped_lock lock(mutex);
  if (Error error = eval::Runner::check(
          owned->runner.getExecutable().step(tokens, logits.data())))
    return error;
  return logits;
}

Expected<Outputs> Library::run(ArrayRef<Input> inputs, int64_t index) {
  eval::Sample sample;
  if (Error error = makeSample(inputs, signature).moveInto(sample))
    return error;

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
  Outputs outputs;
  for (auto [bytes, spec] :
       zip_equal(runner->getOutputs(), signature.outputs)) {
    std::vector<char> converted;
    if (Error error = eval::convertElements(spec.type, bytes,
                                            getNumpyType(spec.type), converted))
      return error;
    outputs.push_back({spec.at(runner->getSizes()).shape,
                       {{converted.begin(), converted.end()}}});
  }
  return outputs;
}

double python::lendToMetric(eval::Runner &runner, PyObject *metric) {
  const auto gil = holdGil();
  const Object capsule = write(std::make_unique<Library>(runner));
  auto *library = read<Library *>(capsule.get());
  const scope_exit closer([&] { withoutGil([&] { library->close(); }); });
  return read<double>(callMethod(metric, "__call__", capsule.get()).get());
}

static auto openLibrary(const std::string &folder) {
  return std::make_unique<Library>(
      unwrap(withoutGil([&] { return driver::BuiltLibrary::open(folder); })));
}

static auto describeLibrary(Library *library) {
  const Signature &signature = library->signature;
  return std::tuple(describe(signature.inputs, signature),
                    describe(signature.outputs, signature),
                    library->getContext());
}

static Outputs run(Library *library, const std::vector<Input> &inputs,
                   int64_t index) {
  return unwrap(withoutGil([&] { return library->run(inputs, index); }));
}

static void restart(Library *library, const std::vector<Input> &inputs) {
  check(withoutGil([&] { return library->restart(inputs); }));
}

static Bytes step(Library *library, const std::vector<int64_t> &tokens) {
  const std::vector<float> logits =
      unwrap(withoutGil([&] { return library->step(tokens); }));
  return {{reinterpret_cast<const char *>(logits.data()),
           logits.size() * sizeof(float)}};
}

static std::vector<std::string> takeWarnings(Library *library) {
  return withoutGil([&] { return library->takeWarnings(); });
}

std::vector<PyMethodDef> python::listLibraryFunctions() {
  return {define<openLibrary>("open_library"),
          define<describeLibrary>("describe_library"),
          define<run>("run"),
          define<restart>("restart"),
          define<step>("step"),
          define<takeWarnings>("take_warnings")};
}

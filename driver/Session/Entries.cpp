//===- Entries.cpp - Prepares a library's optional entry points -----------===//

#include "driver/Session/Entries.h"

#include "codegen/Object/Selftest.h"
#include "codegen/Target/Target.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

using codegen::ByteMapping;

/// Exact in a float, and as precise near 1 as a 13-bit integer.
static constexpr PositFormat defaultRawFormat = {16, 1};

static bool isFloat(const TensorSpec &tensor) {
  return tensor.type == DataType::Float32;
}

static Error checkName(StringRef option, StringRef name, StringRef kind,
                       ArrayRef<TensorSpec> tensors) {
  const auto *found = std::ranges::find(tensors, name, &TensorSpec::name);
  if (found == tensors.end())
    return createStringError(formatv(
        "{0}: the model has no {1} '{2}'; it has '{3}'", option, kind, name,
        join(map_range(tensors, std::mem_fn(&TensorSpec::name)), "', '")));
  if (!isFloat(*found))
    return createStringError(formatv("{0}: '{1}' is {2}, and not float32",
                                     option, name, getInfo(found->type).name));
  return Error::success();
}

static Expected<int64_t> findChannelStride(const TensorSpec &input,
                                           int64_t channels) {
  if (channels == 1)
    return 1;
  const ArrayRef<int64_t> shape = input.shape;
  if (const auto axes = count(shape, channels); axes != 1)
    return createStringError(formatv(
        "--uint8-input: {0} channels are given, but '{1}' has {2} of that size",
        channels, input.name, axes == 0 ? "no axis" : "several axes"));
  return std::max<int64_t>(
      1, product_of(ArrayRef(find(shape, channels) + 1, shape.end())));
}

static Expected<codegen::ByteCoding> tabulate(const TensorSpec &input,
                                              ArrayRef<ByteMapping> mappings) {
  codegen::ByteCoding coding;
  coding.mappings = mappings;
  if (Error error = findChannelStride(input, std::ssize(mappings))
                        .moveInto(coding.channelStride))
    return error;
  for (const ByteMapping &mapping : mappings)
    for (auto [byte, value] : enumerate(coding.tables.emplace_back()))
      value = (static_cast<float>(byte) * mapping.scale) + mapping.offset;
  return coding;
}

static Error chooseRaw(codegen::Extras &extras, const EntryOptions &options,
                       const Signature &signature,
                       const codegen::Target &target) {
  if (options.raw.empty() && !target.usesPositArithmetic())
    return Error::success();
  std::vector<TensorSpec> tensors = signature.inputs;
  append_range(tensors, signature.outputs);
  for (const std::string &name : make_first_range(options.raw))
    if (Error error = checkName("--raw", name, "input or output", tensors))
      return error;
  const codegen::RawCoding usual{
      .format = getCoreFormat(target).value_or(defaultRawFormat),
      .isOptional = true};
  for (const TensorSpec &tensor : tensors) {
    const auto named = options.raw.find(tensor.name);
    if (isFloat(tensor))
      extras.raw.emplace_back(named == options.raw.end() ? usual
                                                         : named->second);
    else
      extras.raw.emplace_back();
  }
  return Error::success();
}

Expected<codegen::Extras> driver::chooseExtras(const EntryOptions &options,
                                               const Signature &signature,
                                               const codegen::Target &target) {
  codegen::Extras extras;
  if (Error error = chooseRaw(extras, options, signature, target))
    return error;
  if (options.bytes.empty())
    return extras;
  for (const std::string &name : make_first_range(options.bytes))
    if (Error error =
            checkName("--uint8-input", name, "input", signature.inputs))
      return error;
  for (const TensorSpec &input : signature.inputs) {
    std::optional<codegen::ByteCoding> &coding = extras.bytes.emplace_back();
    if (auto named = options.bytes.find(input.name);
        named != options.bytes.end())
      if (Error error = tabulate(input, named->second).moveInto(coding))
        return error;
  }
  return extras;
}

Error driver::addSelftest(codegen::Extras &extras, Session &session) {
  Expected<eval::Sample> sample = session.readFirstSample();
  if (!sample)
    return sample.takeError();
  if (const std::string &data = session.options.calibrationPath;
      !data.empty() && session.getRecord().varyingDims.empty())
    session.listener.warning(
        "--selftest stores the first sample of " + data +
        " in the library, where anyone who has the library can read it");
  else
    session.listener.note(
        "--selftest stores a synthetic sample in the library");
  extras.selftest.emplace();
  const Signature signature = session.getNetwork().getSignature();
  for (auto [index, input] : enumerate(signature.inputs))
    extras.selftest->push_back(codegen::storeInput(
        input, sample->inputs[index],
        extras.bytes.empty() ? std::nullopt : extras.bytes[index]));
  return Error::success();
}

Error driver::completeSelftest(codegen::CompiledModel &model,
                               execution::Executable &library) {
  std::vector<std::vector<char>> buffers;
  SmallVector<const void *> inputs;
  SmallVector<void *> outputs;
  for (const codegen::StoredInput &input : *model.extras.selftest)
    inputs.push_back(buffers.emplace_back(decode(input)).data());
  for (const TensorSpec &output : model.signature.outputs)
    outputs.push_back(buffers.emplace_back(output.getBytes()).data());

  codegen::Checksum checksum;
  checksum.add(model.weights);
  std::vector<int64_t> sizes = model.signature.getLargestSizes();
  Error failure = Error::success();
  Expected<int> status = library.invoke(
      inputs, outputs,
      [&](int kernel, void *result) {
        if (model.signature.findsSizes())
          failure = joinErrors(std::move(failure), library.readSizes(sizes));
        const int64_t bytes = model.kernels[kernel].resultBytes.evaluate(sizes);
        checksum.add(
            {static_cast<const char *>(result), static_cast<size_t>(bytes)});
      },
      model.signature.getLargestSizes());
  if (!status || failure)
    return joinErrors(status.takeError(), std::move(failure));
  if (*status != 0)
    return createStringError("--selftest: the model rejects its sample; give "
                             "--calib data whose first sample is valid");
  return setSelftestChecksum(model, checksum);
}

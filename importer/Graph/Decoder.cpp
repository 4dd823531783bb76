//===- Decoder.cpp - A language model as one step over a cache ------------===//

#include "importer/Graph/Decoder.h"
#include "dialect/NN/IR/Signature.h"
#include "importer/Onnx/ModelFile.h"

#include "onnx/onnx_pb.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using llvm::Error;
using llvm::Expected;
using Role = DecoderInputs::Role;

DecoderImporter::DecoderImporter(ImportState &state, const Schedule &schedule,
                                 const DecoderInputs &inputs,
                                 const ImportOptions &options)
    : state(state), b(state.b), schedule(schedule), inputs(inputs),
      options(options),
      added(Extent::ofSize(nn::AddedTokens, 1, options.context)),
      total(Extent::ofSize(nn::TotalTokens, added, options.context)) {}

std::vector<VaryingSize> DecoderImporter::getSizes() const {
  return {{tokensSizeName.str(), 1, options.context},
          {"total", 1, options.context},
          {"scored", 0, options.context}};
}

TensorSpec DecoderImporter::describeTokens() const {
  return {inputs.describeTokens().name,
          DataType::Int64,
          {1, options.context},
          {1, added}};
}

ImportOptions DecoderImporter::getPinsOfOthers() const {
  ImportOptions pins = options;
  std::erase_if(pins.dims, [&](const auto &pin) {
    return llvm::any_of(inputs.made, [&](const DecoderInputs::Made &made) {
      return made.role == Role::Past && made.input.dims &&
             made.input.dims->back().name == pin.first;
    });
  });
  pins.shapes.erase(describeTokens().name);
  return pins;
}

Error DecoderImporter::define(StringRef name, Tensor tensor) {
  Error error = state.folder.foldNewOps(tensor);
  given[name] = tensor;
  return error;
}

/// The last open axis that is named as a length, or else the usual one.
static int64_t findTokenAxis(const DecoderInputs::Made &made) {
  ArrayRef<DeclaredInput::Dim> dims = *made.input.dims;
  if (made.role == Role::Past)
    for (int64_t axis = std::ssize(dims) - 1; axis > 0; --axis)
      if (const StringRef name = dims[axis].name;
          name.contains_insensitive("seq") || name.contains_insensitive("past"))
        return axis;
  return made.axis < 0 ? made.axis + std::ssize(dims) : made.axis;
}

Expected<Tensor> DecoderImporter::makeCache(const DecoderInputs::Made &made) {
  const DeclaredInput &input = made.input;
  if (!input.dims || input.dims->size() < 2)
    return makeError("input {0} needs a declared shape", quote(input.name));
  const int64_t tokenAxis = findTokenAxis(made);
  Extents shape;
  bool hasBatch = false;
  for (auto [axis, dim] : llvm::enumerate(*input.dims)) {
    const auto pinned = options.dims.find(dim.name);
    if (std::cmp_equal(axis, tokenAxis))
      shape.push_back(made.role == Role::Past ? total - added : total);
    else if (dim.size || pinned != options.dims.end())
      shape.push_back(dim.size ? *dim.size : pinned->second);
    else if (!std::exchange(hasBatch, true) && axis < 2)
      shape.push_back(1);
    else
      return makeError("size {0} of input {1} is open; give it with --dim",
                       quote(input.nameSize(axis)), quote(input.name));
  }
  if (Error error = checkShape(shape))
    return error;
  Type element = getInnerType(b.getContext(), input.type);
  return Tensor{b.getInsertionBlock()->addArgument(
                    nn::getTensorType(shape, element), b.getLoc()),
                input.type};
}

Expected<Tensor> DecoderImporter::make(const DecoderInputs::Made &made,
                                       bool usesPast) {
  const DeclaredInput &input = made.input;
  const int64_t rank = input.dims ? std::ssize(*input.dims) : 2;
  auto fit = [&](Tensor list) {
    return b.castTo(rank == 0 ? b.reshape(list, {}) : b.raiseRank(list, rank),
                    input.type);
  };
  auto isList = [&] { return rank == 1 || rank == 2; };
  switch (made.role) {
  case Role::Past:
  case Role::Cache:
    return makeCache(made);
  case Role::Ones:
    if (!isList())
      break;
    return b.raiseRank(b.splat(1, input.type, usesPast ? total : added), rank);
  case Role::Zeros:
    return b.splat(0, input.type, ArrayRef<Extent>({1, added}).take_back(rank));
  case Role::Positions:
    if (!isList())
      break;
    return fit(b.add(b.iota(added), b.sizes(total - added)));
  case Role::Before:
    return fit(b.sizes(total - added));
  case Role::Total:
    return fit(b.sizes(total));
  case Role::Last:
    return fit(b.sizes(total - 1));
  case Role::UsesPast:
    return fit(b.integers(usesPast ? 1 : 0));
  }
  return makeError("input {0} has rank {1}, but a decoder can make only one "
                   "number for each token",
                   quote(input.name), rank);
}

Error DecoderImporter::convert(Scope &scope, bool usesPast) {
  scope.addInitializers();
  for (const auto &[name, tensor] : given)
    if (Error error = scope.define(name, tensor))
      return error;
  for (const DecoderInputs::Made &made : inputs.made) {
    if (given.contains(made.input.name))
      continue;
    state.locate(made.input.name, "Input");
    Expected<Tensor> tensor = make(made, usesPast);
    if (!tensor)
      return tensor.takeError();
    if (Error error = scope.define(made.input.name, *tensor))
      return error;
  }
  scope.addNodes();
  return Error::success();
}

/// Optimum's merged decoders compute the keys and values of an encoder's result
/// only in the branch that has no past. Those outputs then stand for their
/// inputs in the other.
Error DecoderImporter::findFixedCaches() {
  Scope first(state, schedule);
  if (Error error = convert(first, /*usesPast=*/false))
    return error;
  for (const DecoderInputs::Made &made : inputs.made) {
    StringRef name = made.input.name;
    if (!name.consume_front("past_key_values"))
      continue;
    if (Tensor present = first.lookup(("present" + name).str());
        present && nn::hasFixedShape(present.value))
      given[made.input.name] = present;
  }
  return Error::success();
}

Expected<Tensor> DecoderImporter::findLogits(const Scope &scope) const {
  Tensor found;
  for (const onnx::ValueInfoProto &info :
       state.file.getProto().graph().output()) {
    Tensor output = scope.lookup(info.name());
    if (!output || !isFloat(output.type) || output.getRank() < 2)
      continue;
    ArrayRef<Extent> shape = output.getShape();
    if (multiplyAll(shape.drop_back()) == added && shape.back().isFixed() &&
        (!found || info.name() == "logits"))
      found = output;
    else if (!areFixed(shape) && !llvm::is_contained(shape, total) &&
             !llvm::is_contained(shape, added))
      return makeError("output {0} has shape {1}, so it does not hold every "
                       "token; a sliding cache is not supported",
                       quote(info.name()), formatList(shape));
  }
  if (!found)
    return makeError("no output has a row of logits for each token");
  return found;
}

Expected<Tensor> DecoderImporter::run(Tensor tokens) {
  Block &network = *b.getInsertionBlock();
  const size_t firstPast = network.getNumArguments();
  // A lookup would count a negative id from the end, and a cast might wrap.
  tokens = b.map(tokens, [](Scalars s) {
    return guard((s[0] >= 0) & (s[0] <= s[0].getInteger(INT32_MAX)), s[0], 0,
                 nn::Fault::IndexOutOfRange);
  });
  if (inputs.tokens.dims && inputs.tokens.dims->size() == 1)
    tokens = b.squeeze(tokens, 0);
  if (Error error =
          define(inputs.tokens.name, b.castTo(tokens, inputs.tokens.type)))
    return error;
  if (!inputs.others.empty() &&
      llvm::any_of(inputs.made, [](const DecoderInputs::Made &made) {
        return made.role == Role::UsesPast;
      }))
    if (Error error = findFixedCaches())
      return error;

  Scope scope(state, schedule);
  if (Error error = convert(scope, /*usesPast=*/true))
    return error;
  if (!state.problems.empty())
    return Tensor();
  Expected<Tensor> logits = findLogits(scope);
  if (!logits)
    return logits;
  appendToCaches(network, firstPast, added, total);
  state.locate("logits", "Output");
  Value rows =
      b.castTo(b.reshape(*logits, {1, added, logits->getShape().back()}),
               DataType::Float32)
          .value;
  return Tensor{
      keepLastRows(rows, added,
                   Extent::ofSize(nn::ScoredTokens, 0, options.context)),
      DataType::Float32};
}

//===- Node.cpp - What a converter sees of an ONNX node -------------------===//

#include "importer/Convert/Node.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/Origin.h"
#include "importer/Convert/Scope.h"
#include "importer/Fold/FoldSizes.h"
#include "importer/Limits.h"
#include "importer/Onnx/TensorData.h"

#include <onnx/onnx_pb.h>

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using onnx::AttributeProto;

/// Far more than any list of sizes or axes has, and a bound on what a splat
/// can make a converter allocate.
static constexpr int64_t maxListLength = int64_t{1} << 20;

Node::Node(const TensorBuilder &builder, const Source &source,
           const Converter &converter, ArrayRef<Tensor> inputs)
    : TensorBuilder(builder), source(source), converter(converter),
      inputs(inputs), outputs(source.proto.output_size()) {
  beginOutput(0);
}

llvm::Expected<SmallVector<Tensor>> Node::convert() {
  if (succeeded(checkInputCount()) && succeeded(checkInputTypes()) &&
      succeeded(converter.convert(*this))) {
    SmallVector<std::string> unread;
    for (StringRef name : llvm::make_first_range(source.attributes))
      if (!llvm::is_contained(readAttributes, name))
        unread.push_back(quote(name));
    if (!unread.empty())
      (void)fail("attribute {0} is not supported at opset {1}",
                 llvm::join(unread, " or "), getOpset());
  }
  if (!problem.empty())
    return llvm::createStringError(problem);
  return outputs;
}

LogicalResult Node::check(llvm::Error error) {
  if (!error)
    return success();
  std::string message = toString(std::move(error));
  if (problem.empty())
    problem = std::move(message);
  return failure();
}

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

std::string Node::describeInput(size_t index) const {
  return "input " + quote(source.proto.input(static_cast<int>(index)));
}

static const Operand &getOperand(const Converter &converter, size_t index) {
  return converter.operands[std::min(index, converter.operands.size() - 1)];
}

LogicalResult Node::checkInputCount() {
  ArrayRef<Operand> operands = converter.operands;
  // Exporters list optional inputs that they leave out.
  while (inputs.size() > operands.size() && !inputs.back() &&
         !converter.domain.empty())
    inputs = inputs.drop_back();
  if (inputs.size() > operands.size() &&
      (operands.empty() || !operands.back().repeats()))
    return fail("it has {0} inputs, but takes at most {1} at opset {2}",
                inputs.size(), operands.size(), getOpset());
  size_t expected = operands.size();
  if (expected > 0 && operands.back().count == Operand::Count::Any)
    --expected;
  for (size_t i = 0; i < std::max(inputs.size(), expected); ++i)
    if (!getInput(i) &&
        getOperand(converter, i).count != Operand::Count::Optional)
      return fail("input {0} is missing", i);
  return success();
}

/// What `kind` asks for, if `type` is not that.
static std::optional<StringRef> findMismatch(Operand::Kind kind,
                                             DataType type) {
  auto unless = [](bool fits, StringRef expected) {
    return fits ? std::nullopt : std::optional(expected);
  };
  bool isBool = type == DataType::Bool;
  const bool isNumber =
      !isBool && getInfo(type).kind != DataTypeInfo::Kind::Other;
  switch (kind) {
  case Operand::Kind::Value:
    return std::nullopt;
  case Operand::Kind::Sequence:
    return unless(type == DataType::Sequence, "a sequence");
  case Operand::Kind::Any:
  case Operand::Kind::Unrelated:
    return unless(!isContainer(type), "a tensor");
  case Operand::Kind::Number:
    return unless(isNumber, "a number");
  case Operand::Kind::Float:
    return unless(isFloat(type), "a float");
  case Operand::Kind::Integer:
    return unless(isNumber && !isFloat(type), "an integer");
  case Operand::Kind::Bool:
    return unless(isBool, "bool");
  case Operand::Kind::Index:
    return unless(type == DataType::Int32 || type == DataType::Int64,
                  "int32 or int64");
  }
  llvm_unreachable("unknown kind of operand");
}

LogicalResult Node::checkInputTypes() {
  std::map<Operand::Kind, DataType> firstOfKind;
  for (auto [index, input] : llvm::enumerate(inputs)) {
    if (!input)
      continue;
    Operand::Kind kind = getOperand(converter, index).kind;
    DataType first = firstOfKind.try_emplace(kind, input.type).first->second;
    std::optional<StringRef> expected = findMismatch(kind, input.type);
    if (!expected && kind != Operand::Kind::Float &&
        kind < Operand::Kind::Index && !areAlike(first, input.type))
      expected = getInfo(first).name;
    if (expected)
      return fail("{0} is {1}, but must be {2}", describeInput(index),
                  getInfo(input.type).name, *expected);
  }
  return success();
}

/// If a tensor depends only on a few numbers among the model's inputs, those
/// can be made constants.
void Node::suggestConstants(Tensor tensor) {
  constexpr int64_t fewNumbers = 16;
  llvm::SetVector<Value> sources;
  sources.insert(tensor.value);
  SmallVector<Value> given;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (Operation *op = sources[i].getDefiningOp())
      sources.insert_range(op->getOperands());
    else if (nn::countElements(sources[i]) <= fewNumbers)
      given.push_back(sources[i]);
    else
      return;
  }
  for (Value input : given)
    getScope().getState().problems.suggest(
        "--const", nn::Origin::of(input.getLoc()).tensor + "=VALUE");
}

bool Node::isConstantList(size_t index) {
  if (!getInput(index))
    return false;
  auto data = nn::ConstantData::of(inputs[index].value);
  if (data && data->size() <= maxListLength)
    return true;
  if (findSizes(inputs[index].value))
    (void)fail("{0} must be constant, but depends on a size that varies",
               describeInput(index));
  else
    (void)fail(data ? "{0} is too long"
                    : "{0} must be constant, since shapes are static",
               describeInput(index));
  if (!data)
    suggestConstants(inputs[index]);
  return false;
}

std::optional<Shape> Node::getConstantInts(size_t index) {
  if (!isConstantList(index))
    return std::nullopt;
  auto data = nn::ConstantData::of(inputs[index].value);
  return llvm::map_to_vector(llvm::seq(data->size()),
                             [&](int64_t i) { return data->getInteger(i); });
}

std::optional<Extents> Node::getLengths(size_t index) {
  if (getInput(index))
    if (std::optional<Extents> lengths = findSizes(inputs[index].value))
      return lengths;
  return getConstantInts(index);
}

std::optional<Extents> Node::getLengths(StringRef name, size_t index) {
  if (index < converter.operands.size())
    return getLengths(index);
  return getInts(name);
}

bool Node::hasKnownLengths(size_t index) const {
  return !getInput(index) || inputs[index].isConstant() ||
         findSizes(inputs[index].value);
}

LogicalResult Node::fold(MutableArrayRef<Tensor> kept) {
  return check(getScope().getFolder().foldNewOps(kept));
}

std::string Node::nameLength(const Twine &suffix) const {
  const auto output = llvm::find_if_not(source.proto.output(),
                                        std::mem_fn(&std::string::empty));
  return (source.scope.getPrefix() + *output + suffix).str();
}

FailureOr<Extent> Node::findLength(Tensor count, std::optional<int64_t> limit,
                                   MutableArrayRef<Tensor> kept,
                                   const Twine &suffix) {
  SmallVector<Tensor> all(kept.begin(), kept.end());
  all.push_back(castTo(reshape(count, {}), DataType::Int64));
  if (failed(fold(all)))
    return failure();
  count = all.pop_back_val();
  llvm::copy(all, kept.begin());
  if (const std::optional<Extent> known = findKnownElements(count.value)[0])
    return *known;

  ImportState &state = getScope().getState();
  const std::string name = nameLength(suffix);
  if (std::optional<Extent> length = state.lengths.add(
          *this, name, count, state.lengths.getBound(name, limit)))
    return *length;
  state.problems.suggest("--bound", name + "=N");
  return fail("its length depends on the data, and the graph does not bound "
              "it; give --calib, or --bound");
}

std::optional<Extents> Node::findLengths(size_t index,
                                         std::optional<int64_t> limit) {
  const auto known = hasKnownLengths(index)
                         ? SmallVector<std::optional<Extent>>()
                         : findKnownElements(inputs[index].value);
  if (known.empty())
    return getLengths(index);
  auto &memory = getScope().getState().lengths.memory.lengths;
  Extents lengths;
  for (const int64_t place : llvm::seq(std::ssize(known))) {
    const Element element = findSource({inputs[index].value, place});
    if (known[place] || memory.contains(element)) {
      lengths.push_back(known[place].value_or(memory.lookup(element)));
      continue;
    }
    std::optional<int64_t> bound = findUpperBound(element.first);
    if (limit)
      bound = std::min(*limit, bound.value_or(*limit));
    FailureOr<Extent> length = findLength(
        slice(reshape(inputs[index], {std::ssize(known)}), 0, place, 1), bound,
        {}, known.size() == 1 ? "" : ":" + std::to_string(place));
    if (succeeded(length))
      lengths.push_back(memory[element] = *length);
  }
  if (lengths.size() == known.size())
    return lengths;
  problem = llvm::formatv("{0} must be constant, or else bounded by --calib or "
                          "by --bound",
                          describeInput(index));
  return std::nullopt;
}

static double getReal(const nn::ConstantData &data, int64_t index) {
  return data.getAttr().getElementType().isF64() ? data.get<double>(index)
                                                 : data.get<float>(index);
}

SmallVector<float> Node::getConstantFloats(size_t index) {
  if (!isConstantList(index))
    return {};
  auto data = nn::ConstantData::of(inputs[index].value);
  return llvm::map_to_vector(llvm::seq(data->size()), [&](int64_t i) {
    return static_cast<float>(getReal(*data, i));
  });
}

std::optional<double> Node::getConstantNumber(size_t index) {
  if (!getInput(index))
    return std::nullopt;
  auto data = nn::ConstantData::of(inputs[index].value);
  if (!data || data->size() != 1) {
    (void)fail("{0} must be one constant number", describeInput(index));
    suggestConstants(inputs[index]);
    return std::nullopt;
  }
  if (isFloat(inputs[index].type))
    return getReal(*data, 0);
  return static_cast<double>(data->getInteger(0));
}

std::optional<Shape> Node::getList(StringRef name, size_t index) {
  return index < converter.operands.size() ? getConstantInts(index)
                                           : getInts(name);
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

bool Node::hasAttribute(StringRef name) const {
  return source.attributes.contains(name);
}

StringRef Node::findAttribute(const Twine &name) const {
  const auto found = source.attributes.find(name.str());
  return found == source.attributes.end() ? StringRef() : found->first;
}

void Node::ignore(ArrayRef<StringRef> names) {
  llvm::append_range(readAttributes, names);
}

const AttributeProto *Node::readAttribute(StringRef name, int type) {
  readAttributes.push_back(name);
  if (!hasAttribute(name))
    return nullptr;
  const AttributeProto *attribute = source.attributes.at(name);
  if (attribute->type() == type)
    return attribute;
  (void)fail("attribute '{0}' has type {1}, but must have type {2}", name,
             AttributeProto::AttributeType_Name(attribute->type()),
             AttributeProto::AttributeType_Name(type));
  return nullptr;
}

int64_t Node::getInt(StringRef name, std::optional<int64_t> fallback) {
  if (const auto *attribute = readAttribute(name, AttributeProto::INT))
    return attribute->i();
  if (!fallback)
    (void)fail("attribute '{0}' is missing", name);
  return fallback.value_or(0);
}

bool Node::getFlag(StringRef name, bool fallback) {
  return getInt(name, fallback ? 1 : 0) != 0;
}

float Node::getFloat(StringRef name, float fallback) {
  const auto *attribute = readAttribute(name, AttributeProto::FLOAT);
  return attribute ? attribute->f() : fallback;
}

std::optional<Shape> Node::getInts(StringRef name) {
  if (const auto *attribute = readAttribute(name, AttributeProto::INTS))
    return llvm::to_vector(attribute->ints());
  return std::nullopt;
}

SmallVector<float> Node::getFloats(StringRef name) {
  if (const auto *attribute = readAttribute(name, AttributeProto::FLOATS))
    return llvm::to_vector(attribute->floats());
  return {};
}

StringRef Node::getString(StringRef name) {
  if (const auto *attribute = readAttribute(name, AttributeProto::STRING))
    return attribute->s();
  (void)fail("attribute '{0}' is missing", name);
  return {};
}

SmallVector<StringRef> Node::getStrings(StringRef name) {
  if (const auto *attribute = readAttribute(name, AttributeProto::STRINGS))
    return llvm::to_vector_of<StringRef>(attribute->strings());
  return {};
}

const onnx::GraphProto *Node::getGraph(StringRef name) {
  if (const auto *attribute = readAttribute(name, AttributeProto::GRAPH))
    return &attribute->g();
  (void)fail("attribute '{0}' is missing", name);
  return nullptr;
}

StringRef Node::getChoice(StringRef name, ArrayRef<StringRef> choices) {
  const auto *attribute = readAttribute(name, AttributeProto::STRING);
  if (!attribute || attribute->s().empty())
    return choices.front();
  if (llvm::is_contained(choices, attribute->s()))
    return attribute->s();
  (void)fail("attribute '{0}' is {1}, but must be one of {2}", name,
             quote(attribute->s()), llvm::join(choices, ", "));
  return choices.front();
}

Tensor Node::getTensor(StringRef name) {
  const bool isSparse =
      hasAttribute(name) && source.attributes.at(name)->has_sparse_tensor();
  const auto *attribute = readAttribute(
      name, isSparse ? AttributeProto::SPARSE_TENSOR : AttributeProto::TENSOR);
  if (!attribute)
    return {};
  auto data = isSparse
                  ? readTensorData(getContext(), source.file,
                                   attribute->sparse_tensor())
                  : readTensorData(getContext(), source.file, attribute->t());
  if (data)
    return constant(*data);
  (void)fail("attribute '{0}': {1}", name, toString(data.takeError()));
  return {};
}

std::vector<double> Node::getReals(StringRef name) {
  if (const StringRef other = findAttribute(name + "_as_tensor");
      !other.empty())
    ignore(std::exchange(name, other));
  if (!hasAttribute(name) ||
      source.attributes.at(name)->type() != AttributeProto::TENSOR) {
    const SmallVector<float> list = getFloats(name);
    return {list.begin(), list.end()};
  }
  auto tensor =
      readTensorData(getContext(), source.file,
                     readAttribute(name, AttributeProto::TENSOR)->t());
  if (!tensor) {
    (void)fail("attribute '{0}': {1}", name, toString(tensor.takeError()));
    return {};
  }
  const nn::ConstantData data(tensor->elements);
  Type type = tensor->elements.getElementType();
  std::vector<double> values;
  for (const int64_t i : llvm::seq(data.size())) {
    if (type.isInteger())
      values.push_back(static_cast<double>(data.getInteger(i)));
    else if (type.isF16() || type.isBF16())
      values.push_back(APFloat(cast<FloatType>(type).getFloatSemantics(),
                               APInt(16, data.get<uint16_t>(i)))
                           .convertToDouble());
    else
      values.push_back(getReal(data, i));
  }
  return values;
}

//===----------------------------------------------------------------------===//
// Shapes and outputs
//===----------------------------------------------------------------------===//

FailureOr<int64_t> Node::resolveAxis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank)
    return fail("axis {0} is out of range for rank {1}", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

Shape Node::resolveAxes(ArrayRef<int64_t> axes, int64_t rank) {
  Shape resolved;
  for (int64_t given : axes) {
    FailureOr<int64_t> axis = resolveAxis(given, rank);
    if (succeeded(axis) && llvm::is_contained(resolved, *axis))
      axis = fail("axes {0} name axis {1} twice", formatList(axes), *axis);
    if (failed(axis))
      return {};
    resolved.push_back(*axis);
  }
  return resolved;
}

int64_t Node::requireFixed(const Extent &length) {
  if (!length.isFixed())
    (void)fail("it cannot work on a length that varies, here {0}; fix that "
               "size with --dim",
               length);
  return length.max();
}

Shape Node::requireFixed(ArrayRef<Extent> shape) {
  return llvm::map_to_vector(
      shape, [&](const Extent &length) { return requireFixed(length); });
}

LogicalResult Node::requireRank(Tensor input, int64_t minimum) {
  if (input.getRank() >= minimum)
    return success();
  return fail("an input has shape {0}, but needs rank {1} or more",
              formatList(input.getShape()), minimum);
}

LogicalResult Node::requireShape(size_t index, ArrayRef<Extent> shape) {
  if (!getInput(index) || inputs[index].getShape() == shape)
    return success();
  return fail("{0} has shape {1}, but must have shape {2}",
              describeInput(index), formatList(inputs[index].getShape()),
              formatList(shape));
}

FailureOr<Extents> Node::joinShapes(ArrayRef<Extent> x, ArrayRef<Extent> y) {
  if (std::optional<Extents> shape = broadcastShapes(x, y))
    return *shape;
  return fail("shapes {0} and {1} do not broadcast", formatList(x),
              formatList(y));
}

LogicalResult Node::requireBroadcast(Tensor input, ArrayRef<Extent> shape) {
  if (broadcastShapes(shape, input.getShape()) == Extents(shape))
    return success();
  return fail("shape {0} does not broadcast to {1}",
              formatList(input.getShape()), formatList(shape));
}

bool Node::isOutputUsed(size_t index) const {
  return index < outputs.size() &&
         source.scope.isUsed(source.proto.output(static_cast<int>(index)));
}

void Node::beginOutput(size_t index) {
  std::string tensor =
      source.scope.getPrefix() + source.proto.output(static_cast<int>(index));
  nn::Origin origin{tensor, source.name, source.proto.op_type()};
  setLoc(origin.toLocation(getContext()));
}

LogicalResult Node::setOutput(Tensor output, size_t index) {
  outputs[index] = output;
  return success();
}

LogicalResult Node::setMapOutput(ArrayRef<Tensor> operands, Body body) {
  if (std::ssize(operands) > maxMapInputs)
    return fail("its {0} inputs are above the limit of {1}", operands.size(),
                maxMapInputs);
  Extents shape;
  for (Tensor operand : operands) {
    FailureOr<Extents> joint = joinShapes(shape, operand.getShape());
    if (failed(joint))
      return failure();
    shape = *joint;
  }
  return setOutput(map(operands, body));
}

ConvertFunction importer::withAxis(std::optional<int64_t> fallback,
                                   LogicalResult (*convert)(Node &, int64_t)) {
  return [=](Node &node) {
    FailureOr<int64_t> axis = node.resolveAxis(node.getInt("axis", fallback),
                                               node.getInput().getRank());
    return failed(axis) ? failure() : convert(node, *axis);
  };
}

ConvertFunction importer::elementwise(Scalar (*body)(Scalar)) {
  return [body](Node &node) {
    return node.setMapOutput(node.getInputs(),
                             [&](Scalars x) { return body(x[0]); });
  };
}

ConvertFunction importer::elementwise(Scalar (*body)(Scalar, Scalar)) {
  return [body](Node &node) {
    return node.setMapOutput(node.getInputs(), [&](Scalars x) {
      return std::accumulate(x.begin() + 1, x.end(), x[0], body);
    });
  };
}

Tensor Node::createKernel(function_ref<Tensor()> fill) {
  // The body gives the type and the operands.
  auto kernel = nn::KernelOp::create(*this, getNoneType(), ValueRange(),
                                     nn::Origin::of(getLoc()).tensor,
                                     getStrArrayAttr(getName()));
  OpBuilder::InsertionGuard restore(*this);
  Block *body = createBlock(&kernel.getRegion());
  Tensor result = fill();
  nn::YieldOp::create(*this, result.value);
  kernel->getResult(0).setType(result.value.getType());
  llvm::SetVector<Value> operands;
  getUsedValuesDefinedAbove(kernel.getRegion(), operands);
  for (Value operand : operands)
    replaceAllUsesInRegionWith(operand,
                               body->addArgument(operand.getType(), getLoc()),
                               kernel.getRegion());
  kernel->setOperands(operands.getArrayRef());
  return {kernel, result.type};
}

//===- Containers.cpp - Sequences and optionals, known when compiling -----===//

#include "importer/Ops/Formulas.h"
#include "importer/Ops/Subgraphs.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

/// One of `count` places, given by the constant input at `index`.
static FailureOr<int64_t> readPlace(Node &node, size_t index, int64_t size,
                                    int64_t count) {
  if (count == 0)
    return node.fail("the sequence is empty");
  if (!node.getInput(index))
    return count - 1;
  const std::optional<double> given = node.getConstantNumber(index);
  if (!given)
    return failure();
  if (*given < static_cast<double>(-size) ||
      *given >= static_cast<double>(count))
    return node.fail("position {0:F0} is outside a sequence of {1}", *given,
                     size);
  return static_cast<int64_t>(*given) + (*given < 0 ? size : 0);
}

static LogicalResult setSequence(Node &node, ArrayRef<Tensor> elements,
                                 size_t index = 0) {
  for (Tensor element : elements)
    if (isContainer(element.type) || !areAlike(element.type, elements[0].type))
      return node.fail("a sequence holds tensors of one type");
  return node.setOutput(node.pack(elements), index);
}

static LogicalResult convertEmpty(Node &node) {
  node.ignore({"dtype"});
  return setSequence(node, {});
}

static LogicalResult convertConstruct(Node &node) {
  return setSequence(node, node.getInputs());
}

static LogicalResult convertInsert(Node &node) {
  Tensors elements = Node::unpack(node.getInput());
  FailureOr<int64_t> place =
      readPlace(node, 2, std::ssize(elements), std::ssize(elements) + 1);
  if (failed(place))
    return failure();
  elements.insert(elements.begin() + *place, node.getInput(1));
  return setSequence(node, elements);
}

static LogicalResult convertErase(Node &node) {
  Tensors elements = Node::unpack(node.getInput());
  FailureOr<int64_t> place =
      readPlace(node, 1, std::ssize(elements), std::ssize(elements));
  if (failed(place))
    return failure();
  elements.erase(elements.begin() + *place);
  return setSequence(node, elements);
}

static LogicalResult convertLength(Node &node) {
  return node.setOutput(node.reshape(
      node.integers(std::ssize(Node::unpack(node.getInput()))), {}));
}

static FailureOr<Tensor> join(Node &node, int64_t given, bool stacks) {
  Tensors elements = Node::unpack(node.getInput());
  if (elements.empty())
    return node.fail("the sequence is empty");
  FailureOr<int64_t> axis =
      node.resolveAxis(given, elements[0].getRank() + (stacks ? 1 : 0));
  if (failed(axis))
    return failure();
  for (Tensor &element : elements) {
    Extents shape(element.getShape());
    if (stacks && *axis <= std::ssize(shape))
      shape.insert(shape.begin() + *axis, 1);
    element = node.reshape(element, shape);
  }
  return concatenate(node, elements, *axis);
}

static LogicalResult convertAt(Node &node) {
  const Tensors elements = Node::unpack(node.getInput());
  Tensor position = node.getInput(1);
  if (!position.isConstant() && position.getNumElements() == 1 &&
      !elements.empty() &&
      llvm::all_equal(
          llvm::map_range(elements, std::mem_fn(&Tensor::getShape))))
    return node.setOutput(node.squeeze(
        node.take(*join(node, 0, /*stacks=*/true), 0, position), 0));
  FailureOr<int64_t> place =
      readPlace(node, 1, std::ssize(elements), std::ssize(elements));
  return failed(place) ? failure() : node.setOutput(elements[*place]);
}

static LogicalResult convertConcat(Node &node) {
  FailureOr<Tensor> joined =
      join(node, node.getInt("axis"), node.getFlag("new_axis"));
  return failed(joined) ? failure() : node.setOutput(*joined);
}

static LogicalResult convertSplit(Node &node, int64_t axis) {
  Tensor x = node.getInput();
  Tensor given = node.getInput(1);
  const bool keepsAxis = node.getFlag("keepdims", true) || given;
  const int64_t length = node.requireFixed(x.getShape()[axis]);
  Shape sizes = node.getConstantInts(1).value_or(Shape{1});
  if (!given || given.getRank() == 0) {
    const int64_t size = sizes.front();
    if (size < 1 || length / size > maxNodes)
      return node.fail("an axis of size {0} cannot be split into parts of {1}",
                       length, size);
    sizes.assign(length / size, size);
    sizes.append(length % size == 0 ? 0 : 1, length % size);
  }
  if (llvm::any_of(sizes,
                   [&](int64_t size) { return size < 0 || size > length; }) ||
      llvm::sum_of(sizes) != length)
    return node.fail("an axis of size {0} cannot be split into sizes {1}",
                     length, formatList(sizes));
  Tensors parts;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    Tensor part = node.slice(x, axis, std::exchange(start, start + size), size);
    parts.push_back(keepsAxis ? part : node.squeeze(part, axis));
  }
  return setSequence(node, parts);
}

static LogicalResult convertMap(Node &node) {
  ArrayRef<Tensor> inputs = node.getInputs();
  const onnx::GraphProto *body =
      readBody(node, "body", std::ssize(inputs),
               static_cast<int64_t>(node.getNumOutputs()));
  if (!body)
    return failure();
  const size_t length = Node::unpack(inputs.front()).size();
  SmallVector<Tensors> outputs(node.getNumOutputs());
  for (const size_t place : llvm::seq(length)) {
    Tensors arguments(inputs);
    for (Tensor &argument : arguments) {
      if (argument.type != DataType::Sequence)
        continue;
      const Tensors elements = Node::unpack(argument);
      if (elements.size() != length)
        return node.fail("its sequences differ in length");
      argument = elements[place];
    }
    FailureOr<Tensors> results =
        inlineBody(node, *body, Twine(place), arguments);
    if (failed(results))
      return failure();
    for (auto [output, result] : llvm::zip(outputs, *results))
      output.push_back(result);
  }
  for (auto [index, output] : llvm::enumerate(outputs))
    (void)setSequence(node, output, index);
  return success();
}

// An optional that has an element is just that element.

static LogicalResult convertOptional(Node &node) {
  node.ignore({"type"});
  Tensor element = node.getInput();
  return node.setOutput(element ? element : node.pack({}, DataType::Nothing));
}

static LogicalResult convertHasElement(Node &node) {
  Tensor optional = node.getInput();
  const bool has = optional && optional.type != DataType::Nothing;
  return node.setOutput(node.splat(has ? 1 : 0, DataType::Bool));
}

static LogicalResult convertGetElement(Node &node) {
  if (node.getInput().type == DataType::Nothing)
    return node.fail("the optional has no element");
  return node.setOutput(node.getInput());
}

std::vector<Converter> importer::getContainersConverters() {
  using namespace operands;
  return {
      {"ConcatFromSequence", 11, {sequence}, convertConcat},
      {"Optional", 15, {maybe(anyValue)}, convertOptional},
      {"OptionalGetElement", 15, {anyValue}, convertGetElement},
      {"OptionalHasElement", 15, {maybe(anyValue)}, convertHasElement},
      {"SequenceAt",
       11,
       {sequence, indices},
       convertAt,
       "constant position, unless the shapes are equal"},
      {"SequenceConstruct", 11, {many(anything)}, convertConstruct},
      {"SequenceEmpty", 11, {}, convertEmpty},
      {"SequenceErase",
       11,
       {sequence, maybe(indices)},
       convertErase,
       "constant position"},
      {"SequenceInsert",
       11,
       {sequence, anything, maybe(indices)},
       convertInsert,
       "constant position"},
      {"SequenceLength", 11, {sequence}, convertLength},
      {"SequenceMap", 17, {sequence, anyNumberOf(anyValue)}, convertMap},
      {"SplitToSequence",
       11,
       {anything, maybe(indices)},
       withAxis(0, convertSplit),
       "constant sizes"},
  };
}

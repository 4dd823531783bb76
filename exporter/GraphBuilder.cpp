//===- GraphBuilder.cpp - Writes the nodes of an ONNX graph ---------------===//

#include "exporter/GraphBuilder.h"

using namespace llvm;
using namespace pq;
using namespace pq::exporter;

using onnx::AttributeProto;
using onnx::TensorProto;

/// In the order of DataType.
static constexpr std::array onnxTypes = {
    TensorProto::FLOAT,  TensorProto::FLOAT16, TensorProto::BFLOAT16,
    TensorProto::DOUBLE, TensorProto::INT8,    TensorProto::INT16,
    TensorProto::INT32,  TensorProto::INT64,   TensorProto::UINT8,
    TensorProto::UINT16, TensorProto::UINT32,  TensorProto::UINT64,
    TensorProto::BOOL};

TensorProto::DataType exporter::toOnnx(DataType type) {
  return onnxTypes.at(static_cast<size_t>(type));
}

DataType exporter::fromOnnx(int type) {
  return static_cast<DataType>(find(onnxTypes, type) - onnxTypes.begin());
}

Name GraphBuilder::claim(const Twine &wanted) {
  const Name stem = wanted.str();
  Name name = stem;
  while (!claims.try_emplace(name, 1).second)
    name = stem + "_" + itostr(++claims[stem]);
  return name;
}

static void setAttribute(AttributeProto &proto, const Attribute &attribute) {
  proto.set_name(attribute.name.str());
  if (const auto *integer = std::get_if<int64_t>(&attribute.value)) {
    proto.set_type(AttributeProto::INT);
    proto.set_i(*integer);
  } else if (const auto *list = std::get_if<Integers>(&attribute.value)) {
    proto.set_type(AttributeProto::INTS);
    proto.mutable_ints()->Add(list->begin(), list->end());
  } else if (const auto *text = std::get_if<std::string>(&attribute.value)) {
    proto.set_type(AttributeProto::STRING);
    proto.set_s(*text);
  } else {
    proto.set_type(AttributeProto::GRAPH);
    *proto.mutable_g() = std::get<onnx::GraphProto>(attribute.value);
  }
}

Name GraphBuilder::add(StringRef op, ArrayRef<Name> inputs,
                       ArrayRef<Attribute> attributes, int outputs) {
  onnx::NodeProto &node = *graph->add_node();
  node.set_op_type(op.str());
  for (const Name &input : inputs)
    node.add_input(input);
  for (const Attribute &attribute : attributes)
    setAttribute(*node.add_attribute(), attribute);
  for (int output = 0; output < outputs; ++output)
    node.add_output(newest = claim(scope + "/" + op));
  node.set_name(newest);
  return newest;
}

Name GraphBuilder::rename(const Name &value, const Name &name) {
  if (value != newest)
    add("Identity", value);
  newest.clear();
  return *graph->mutable_node()->rbegin()->mutable_output()->rbegin() = name;
}

Name GraphBuilder::addInitializer(const Twine &name, DataType type,
                                  ArrayRef<int64_t> shape, StringRef bytes) {
  TensorProto &tensor = *main.add_initializer();
  tensor.set_name(claim(name));
  tensor.set_data_type(toOnnx(type));
  tensor.mutable_dims()->Add(shape.begin(), shape.end());
  tensor.set_raw_data(bytes.str());
  return tensor.name();
}

Name GraphBuilder::getConstant(DataType type, ArrayRef<int64_t> shape,
                               StringRef bytes) {
  Name &name = constants[{type, shape.vec(), bytes.str()}];
  if (name.empty())
    name = addInitializer("constant", type, shape, bytes);
  return name;
}

Name GraphBuilder::getInteger(int64_t value) {
  return getConstant(DataType::Int64, {}, asBytes(ArrayRef(value)));
}

Name GraphBuilder::getIntegers(ArrayRef<int64_t> values) {
  return getConstant(DataType::Int64, std::ssize(values), asBytes(values));
}

Name GraphBuilder::getReal(double value, DataType type) {
  return type == DataType::Float64
             ? getConstant(type, {}, asBytes(ArrayRef(value)))
             : getFloats(static_cast<float>(value), {});
}

Name GraphBuilder::getFloats(ArrayRef<float> values, ArrayRef<int64_t> shape) {
  return getConstant(DataType::Float32, shape, asBytes(values));
}

Name GraphBuilder::getFactor(const Extent::Factor &factor) {
  if (factor.kind == Extent::Factor::Kind::Size)
    return sizes.at(factor.number)();
  const Name left = getLength(factor.left);
  if (factor.kind == Extent::Factor::Kind::Minimum)
    return add("Min", {left, getLength(factor.right)});
  // Div rounds toward zero.
  const Name divisor = getInteger(factor.number);
  return add("Div", {add("Sub", {left, add("Mod", {left, divisor})}), divisor});
}

Name GraphBuilder::getLength(const Extent &extent) {
  if (const std::optional<int64_t> number = extent.getSizeNumber())
    return sizes.at(*number)();
  Name sum = getIntegers(extent.getConstant());
  for (const Extent::Term &term : extent.getTerms()) {
    Name product = getInteger(term.coefficient);
    for (const auto &factor : term.factors)
      product = add("Mul", {product, getFactor(*factor)});
    sum = add("Add", {sum, product});
  }
  return sum;
}

Name GraphBuilder::getShape(ArrayRef<Extent> extents) {
  if (areFixed(extents))
    return getIntegers(getBounds(extents));
  std::vector<Name> lengths;
  for (const Extent &extent : extents)
    lengths.push_back(getLength(extent));
  return add("Concat", lengths, {{"axis", 0}});
}

Name GraphBuilder::cast(const Name &value, DataType type) {
  return add("Cast", value, {{"to", int64_t{toOnnx(type)}}});
}

Name GraphBuilder::reshape(const Name &value, ArrayRef<Extent> extents) {
  // Without this, a length of 0 would copy the input's.
  const bool mayBeEmpty =
      is_contained(extents, Extent(0)) || !areFixed(extents);
  return add("Reshape", {value, getShape(extents)},
             {{"allowzero", mayBeEmpty ? 1 : 0}});
}

Name GraphBuilder::expand(const Name &value, ArrayRef<Extent> extents) {
  return add("Expand", {value, getShape(extents)});
}

Name GraphBuilder::transpose(const Name &value, ArrayRef<int64_t> permutation) {
  return is_sorted(permutation)
             ? value
             : add("Transpose", value, {{"perm", permutation.vec()}});
}

Name GraphBuilder::count(const Extent &length, int64_t axis, int64_t rank) {
  const Name end = length.isFixed() ? getInteger(length.max())
                                    : reshape(getLength(length), {});
  const Name range = add("Range", {getInteger(0), end, getInteger(1)});
  Extents extents(rank, 1);
  extents[axis] = length;
  return rank == 1 ? range : reshape(range, extents);
}

Name GraphBuilder::scan(const Name &sequence, DataType sequenceType,
                        int64_t axis, const Name &initial, DataType stateType,
                        function_ref<Name(const Name &, const Name &)> step) {
  onnx::GraphProto body;
  body.set_name(claim(scope + "/step"));
  auto declare = [](onnx::ValueInfoProto &value, const Name &name,
                    DataType type) {
    value.set_name(name);
    value.mutable_type()->mutable_tensor_type()->set_elem_type(toOnnx(type));
    return name;
  };
  onnx::GraphProto *outer = std::exchange(graph, &body);
  const Name state =
      declare(*body.add_input(), claim(scope + "/state"), stateType);
  const Name element =
      declare(*body.add_input(), claim(scope + "/element"), sequenceType);
  const Name next = step(element, state);
  // One is carried, and the other is stacked.
  declare(*body.add_output(), add("Identity", next), stateType);
  declare(*body.add_output(), add("Identity", next), stateType);
  graph = outer;
  return add("Scan", {initial, sequence},
             {{"body", std::move(body)},
              {"num_scan_inputs", 1},
              {"scan_input_axes", Integers{axis}},
              {"scan_output_axes", Integers{axis}}},
             /*outputs=*/2);
}

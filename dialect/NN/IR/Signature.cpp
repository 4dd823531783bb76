//===- Signature.cpp - A model's signature, recorded on its function ------===//

#include "dialect/NN/IR/Signature.h"

#include "dialect/NN/IR/NNOps.h"

#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/Builders.h"

#include <array>

using namespace mlir;
using namespace pq;

using Kind = DataTypeInfo::Kind;

static constexpr StringLiteral nameKey = "nn.name";
static constexpr StringLiteral typeKey = "nn.type";
static constexpr StringLiteral sizesKey = "nn.sizes";
static constexpr StringLiteral rulesKey = "nn.rules";
static constexpr StringLiteral classesKey = "nn.classes";

static constexpr std::array<DataTypeInfo, 26> dataTypes = {{
    {DataType::Float32, "float32", "float", Kind::Float, 4},
    {DataType::Float16, "float16", "uint16_t", Kind::Float, 2},
    {DataType::BFloat16, "bfloat16", "uint16_t", Kind::Float, 2},
    {DataType::Float64, "float64", "double", Kind::Float, 8},
    {DataType::Int8, "int8", "int8_t", Kind::Signed, 1},
    {DataType::Int16, "int16", "int16_t", Kind::Signed, 2},
    {DataType::Int32, "int32", "int32_t", Kind::Signed, 4},
    {DataType::Int64, "int64", "int64_t", Kind::Signed, 8},
    {DataType::UInt8, "uint8", "uint8_t", Kind::Unsigned, 1},
    {DataType::UInt16, "uint16", "uint16_t", Kind::Unsigned, 2},
    {DataType::UInt32, "uint32", "uint32_t", Kind::Unsigned, 4},
    {DataType::UInt64, "uint64", "uint64_t", Kind::Unsigned, 8},
    {DataType::Bool, "bool", "uint8_t", Kind::Bool, 1},
    {DataType::Int4, "int4", "", Kind::Signed, 1},
    {DataType::UInt4, "uint4", "", Kind::Unsigned, 1},
    {DataType::Int2, "int2", "", Kind::Signed, 1},
    {DataType::UInt2, "uint2", "", Kind::Unsigned, 1},
    {DataType::Float8E4M3FN, "float8e4m3fn", "", Kind::Float, 4},
    {DataType::Float8E4M3FNUZ, "float8e4m3fnuz", "", Kind::Float, 4},
    {DataType::Float8E5M2, "float8e5m2", "", Kind::Float, 4},
    {DataType::Float8E5M2FNUZ, "float8e5m2fnuz", "", Kind::Float, 4},
    {DataType::Float8E8M0, "float8e8m0", "", Kind::Float, 4},
    {DataType::Float4E2M1, "float4e2m1", "", Kind::Float, 4},
    {DataType::String, "string", "", Kind::Other, 8},
    {DataType::Sequence, "a sequence", "", Kind::Other, 1},
    {DataType::Nothing, "an empty optional", "", Kind::Other, 1},
}};

const DataTypeInfo &pq::getInfo(DataType type) {
  return dataTypes[static_cast<size_t>(type)];
}

std::optional<DataType> pq::parseDataType(StringRef name) {
  for (const DataTypeInfo &info : dataTypes)
    if (info.name == name && isExternal(info.type))
      return info.type;
  return std::nullopt;
}

int64_t TensorSpec::getNumElements() const {
  return ShapedType::getNumElements(shape);
}

func::FuncOp nn::getNetwork(ModuleOp module) {
  auto functions = module.getOps<func::FuncOp>();
  return functions.empty() ? func::FuncOp() : *functions.begin();
}

Type nn::getElementType(MLIRContext *context, DataType type) {
  Builder b(context);
  switch (type) {
  case DataType::Float16:
    return b.getF16Type();
  case DataType::BFloat16:
    return b.getBF16Type();
  case DataType::Float64:
    return b.getF64Type();
  default:
    if (getInfo(type).kind == Kind::Float)
      return b.getF32Type();
    return b.getIntegerType(8 * getInfo(type).bytes);
  }
}

static SmallVector<DictionaryAttr> describe(Builder b,
                                            ArrayRef<TensorSpec> specs) {
  return llvm::map_to_vector(specs, [&](const TensorSpec &spec) {
    return b.getDictionaryAttr(
        {b.getNamedAttr(nameKey, b.getStringAttr(spec.name)),
         b.getNamedAttr(typeKey, b.getStringAttr(getInfo(spec.type).name))});
  });
}

/// Each item is a list of a name and its extents.
template <typename Items, typename Split>
static void setList(func::FuncOp network, StringRef key, const Items &items,
                    Split split) {
  Builder b(network.getContext());
  SmallVector<Attribute> list;
  for (const auto &item : items) {
    const auto [name, extents] = split(item);
    list.push_back(b.getArrayAttr(
        {b.getStringAttr(name), b.getAttr<nn::ExtentsAttr>(extents)}));
  }
  if (list.empty())
    network->removeAttr(key);
  else
    network->setAttr(key, b.getArrayAttr(list));
}

static void readList(func::FuncOp network, StringRef key,
                     function_ref<void(StringRef, ArrayRef<Extent>)> add) {
  if (auto list = network->getAttrOfType<ArrayAttr>(key))
    for (auto item : list.getAsRange<ArrayAttr>())
      add(cast<StringAttr>(item[0]),
          cast<nn::ExtentsAttr>(item[1]).getExtents());
}

void nn::setSignature(func::FuncOp network, const Signature &signature) {
  Builder b(network.getContext());
  network.setAllArgAttrs(describe(b, signature.inputs));
  network.setAllResultAttrs(describe(b, signature.outputs));
  setList(network, sizesKey, signature.sizes, [](const VaryingSize &size) {
    Extents bounds{size.min, size.max};
    // A third entry says that it is found.
    bounds.append(size.isFound ? 1 : 0, 1);
    return std::pair(size.name, bounds);
  });
  setList(network, rulesKey, signature.rules, [](const SizeRule &rule) {
    return std::pair(rule.node, Extents{rule.slack});
  });
  if (!signature.classes.empty())
    network->setAttr(
        classesKey,
        b.getStrArrayAttr(llvm::to_vector_of<StringRef>(signature.classes)));
}

void nn::substituteSizes(func::FuncOp network, ArrayRef<Extent> replacements,
                         ArrayRef<VaryingSize> sizes) {
  auto substitute = [&](ArrayRef<Extent> extents) {
    Extents replaced;
    for (const Extent &extent : extents)
      replaced.push_back(extent.substitute(replacements));
    return replaced;
  };
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](RankedTensorType type) {
    return std::pair<Type, WalkResult>(
        getTensorType(substitute(getExtents(type)), type.getElementType()),
        WalkResult::skip());
  });
  replacer.addReplacement([&](ExtentsAttr list) {
    return ExtentsAttr::get(list.getContext(), substitute(list.getExtents()));
  });
  replacer.recursivelyReplaceElementsIn(network, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  Signature signature = getSignature(network);
  signature.sizes = sizes;
  setSignature(network, signature);
}

static TensorSpec readSpec(Type type, StringAttr name, StringAttr typeName,
                           const Twine &defaultName) {
  auto tensor = cast<ShapedType>(type);
  TensorSpec spec;
  spec.name = name ? name.str() : defaultName.str();
  spec.shape = tensor.getShape().vec();
  if (nn::ExtentsAttr extents = nn::findExtents(type))
    spec.extents = extents.getExtents();
  for (const DataTypeInfo &info : llvm::reverse(dataTypes))
    if (nn::getElementType(type.getContext(), info.type) ==
            tensor.getElementType() &&
        (!typeName || typeName == info.name))
      spec.type = info.type;
  return spec;
}

TensorSpec nn::getTensorSpec(StringRef name, Type tensorType) {
  return readSpec(tensorType, {}, {}, name);
}

Signature nn::getSignature(func::FuncOp network) {
  Signature signature;
  for (auto [i, type] : llvm::enumerate(network.getArgumentTypes()))
    signature.inputs.push_back(readSpec(
        type, network.getArgAttrOfType<StringAttr>(i, nameKey),
        network.getArgAttrOfType<StringAttr>(i, typeKey), "input" + Twine(i)));
  for (auto [i, type] : llvm::enumerate(network.getResultTypes()))
    signature.outputs.push_back(
        readSpec(type, network.getResultAttrOfType<StringAttr>(i, nameKey),
                 network.getResultAttrOfType<StringAttr>(i, typeKey),
                 "output" + Twine(i)));
  readList(network, sizesKey, [&](StringRef name, ArrayRef<Extent> bounds) {
    signature.sizes.push_back(
        {name.str(), bounds[0].min(), bounds[1].max(), bounds.size() > 2});
  });
  readList(network, rulesKey, [&](StringRef node, ArrayRef<Extent> slack) {
    signature.rules.push_back({slack.front(), node.str()});
  });
  if (auto classes = network->getAttrOfType<ArrayAttr>(classesKey))
    for (StringRef name : classes.getAsValueRange<StringAttr>())
      signature.classes.push_back(name.str());
  return signature;
}

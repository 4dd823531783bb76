//===- Features.cpp - ai.onnx.ml's ops that prepare features --------------===//

#include "importer/Ops/Formulas.h"
#include "importer/Ops/Scores.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

/// One number, or one for each feature.
static FailureOr<Tensor> requirePerFeature(Node &node, StringRef name,
                                           Tensor list) {
  ArrayRef<Extent> shape = node.getInput().getShape();
  if (list.getNumElements() == 1)
    return node.reshape(list, {});
  if (!shape.empty() && list.getNumElements() == shape.back())
    return list;
  return node.fail("attribute '{0}' has {1} numbers, which do not fit an input "
                   "of shape {2}",
                   name, list.getNumElements(), formatList(shape));
}

static LogicalResult convertScaler(Node &node) {
  Tensor x = node.getInput();
  if (x.type != DataType::Float64)
    x = node.castTo(x, DataType::Float32);
  auto read = [&](StringRef name, double fallback) {
    auto values = llvm::to_vector_of<double>(node.getFloats(name));
    if (values.empty())
      values.push_back(fallback);
    return requirePerFeature(node, name, node.reals(values, x.type));
  };
  FailureOr<Tensor> offset = read("offset", 0);
  FailureOr<Tensor> scale = read("scale", 1);
  if (failed(offset) || failed(scale))
    return failure();
  x = node.map({x, *offset}, [](Scalars s) { return s[0] - s[1]; });
  return node.setOutput(
      node.castTo(node.multiply(x, *scale), DataType::Float32));
}

static LogicalResult convertImputer(Node &node) {
  Tensor x = node.getInput();
  const bool isReal = isFloat(x.type);
  const double missingReal = node.getFloat("replaced_value_float", 0);
  const int64_t missingInteger = node.getInt("replaced_value_int64", 0);
  const auto reals =
      llvm::to_vector_of<double>(node.getFloats("imputed_value_floats"));
  const Shape integers = node.getInts("imputed_value_int64s").value_or(Shape());
  FailureOr<Tensor> values = requirePerFeature(
      node, isReal ? "imputed_value_floats" : "imputed_value_int64s",
      isReal ? node.reals(reals, x.type) : node.integers(integers, x.type));
  if (failed(values))
    return failure();
  return node.setMapOutput({x, *values}, [&](Scalars s) {
    if (!isReal)
      return select(s[0] == s[0].getInteger(missingInteger), s[1], s[0]);
    return select(std::isnan(missingReal) ? isNan(s[0]) : s[0] == missingReal,
                  s[1], s[0]);
  });
}

static LogicalResult convertNormalizer(Node &node) {
  const StringRef norm = node.getChoice("norm", {"MAX", "L1", "L2"});
  if (failed(node.requireRank(node.getInput(), 1)))
    return failure();
  Tensor x = node.castTo(node.getInput(), DataType::Float32);
  Tensor terms = node.map(x, [&](Scalars s) {
    if (norm == "MAX")
      return s[0];
    return norm == "L1" ? abs(s[0]) : s[0] * s[0];
  });
  Tensor total =
      node.reduce(terms, norm == "MAX" ? nn::Combiner::Max : nn::Combiner::Sum,
                  x.getRank() - 1);
  return node.setMapOutput({x, total}, [&](Scalars s) {
    return s[0] / select(s[1] == 0, 1, norm == "L2" ? sqrt(s[1]) : s[1]);
  });
}

static LogicalResult convertBinarizer(Node &node) {
  const double threshold = node.getFloat("threshold", 0);
  const DataType type = node.getInput().type;
  return node.setMapOutput(node.getInput(), [&](Scalars s) {
    return (s[0] > (isFloat(type) ? threshold : std::floor(threshold)))
        .castTo(type);
  });
}

static LogicalResult convertExtractor(Node &node) {
  Tensor x = node.getInput();
  if (failed(node.requireRank(x, 1)))
    return failure();
  x = node.raiseRank(x, std::max<int64_t>(x.getRank(), 2));
  return node.setOutput(node.take(x, x.getRank() - 1, node.getInput(1)));
}

static LogicalResult convertVectorizer(Node &node) {
  const Shape widths = node.getInts("inputdimensions").value_or(Shape());
  if (widths.size() != node.getInputs().size() ||
      llvm::any_of(widths, [](int64_t n) { return n < 0 || n > maxElements; }))
    return node.fail(
        "attribute 'inputdimensions' must give each input's width");
  SmallVector<Tensor> parts;
  for (auto [input, width] : llvm::zip(node.getInputs(), widths)) {
    Tensor rows = node.flatten(node.castTo(input, DataType::Float32),
                               input.getRank() > 1 ? 1 : 0);
    rows = node.pad(rows, 1, 0, maximum(width - rows.getShape()[1], 0),
                    node.splat(0, rows.type));
    parts.push_back(node.slice(rows, 1, 0, width));
  }
  FailureOr<Tensor> joined = concatenate(node, parts, 1);
  return failed(joined) ? failure() : node.setOutput(*joined);
}

/// The list among the attributes `prefix`_int64s, _floats, _strings and
/// _tensor.
static Tensor readList(Node &node, const std::string &prefix) {
  auto find = [&](StringRef suffix) {
    return node.findAttribute(prefix + suffix);
  };
  if (const StringRef name = find("_int64s"); !name.empty())
    return node.integers(node.getInts(name).value_or(Shape()));
  if (const StringRef name = find("_floats"); !name.empty())
    return node.reals(llvm::to_vector_of<double>(node.getFloats(name)),
                      DataType::Float32);
  if (const StringRef name = find("_strings"); !name.empty())
    return node.strings(node.getStrings(name));
  Tensor tensor = node.getTensor(find("_tensor"));
  return tensor ? node.alongAxis(tensor, 0, 1) : tensor;
}

/// Whether each element is each of `keys`, along a new last axis.
static FailureOr<Tensor> matchKeys(Node &node, Tensor x, Tensor keys) {
  if (!keys || (x.type == DataType::String) != (keys.type == DataType::String))
    return node.fail("it has no keys of its input's type, {0}",
                     getInfo(x.type).name);
  Extents shape(x.getShape());
  shape.push_back(1);
  return node.map({node.reshape(x, shape), keys}, [](Scalars s) {
    Scalar own = s[0].castTo(s[1].getType());
    return (own == s[1]) | (isNan(own) & isNan(s[1]));
  });
}

static LogicalResult convertOneHot(Node &node) {
  const bool admitsUnknown = node.getFlag("zeros", true);
  FailureOr<Tensor> marks =
      matchKeys(node, node.getInput(), readList(node, "cats"));
  if (failed(marks))
    return failure();
  SmallVector<Tensor> operands = {*marks};
  if (!admitsUnknown)
    operands.push_back(
        node.reduce(*marks, nn::Combiner::Max, marks->getRank() - 1));
  return node.setMapOutput(operands, [&](Scalars s) {
    Scalar mark = s[0].castTo(DataType::Float32);
    return admitsUnknown ? mark
                         : guard(s[1], mark, 0, nn::Fault::IndexOutOfRange);
  });
}

static LogicalResult setEncoding(Node &node, Tensor keys, Tensor values) {
  Tensor x = node.getInput();
  FailureOr<Tensor> marks = matchKeys(node, x, keys);
  if (failed(marks))
    return failure();
  if (!values || values.getShape() != keys.getShape())
    return node.fail("it must have a value for each key");
  const int64_t integer = node.getInt("default_int64", -1);
  const double real = node.getFloat("default_float", -0.0F);
  const StringRef text = node.hasAttribute("default_string")
                             ? node.getString("default_string")
                             : "_Unused";
  Tensor fallback = node.getTensor("default_tensor");
  if (fallback &&
      (fallback.getNumElements() != 1 || fallback.type != values.type))
    return node.fail("its default must be one element of its values' type");
  if (!fallback && values.type == DataType::String)
    fallback = node.strings(text);
  if (!fallback)
    fallback = isFloat(values.type) ? node.reals(real, values.type)
                                    : node.integers(integer, values.type);
  // The last key that matches counts. With none, -1 takes the default.
  Tensor places =
      node.reduce(node.map({*marks, node.iota(keys.getNumElements())},
                           [](Scalars s) { return select(s[0], s[1], -1); }),
                  nn::Combiner::Max, x.getRank());
  return node.setOutput(node.reshape(
      node.take(node.concat({values, node.alongAxis(fallback, 0, 1)}, 0), 0,
                node.map(places, [](Scalars s) { return maximum(s[0], -1); })),
      x.getShape()));
}

static LogicalResult convertLabelEncoder(Node &node) {
  Tensor values = readList(node, "values");
  return setEncoding(node, readList(node, "keys"), values);
}

/// Either list may be the keys.
static LogicalResult mapCategories(Node &node, Tensor strings, Tensor numbers) {
  return node.getInput().type == DataType::String
             ? setEncoding(node, strings, numbers)
             : setEncoding(node, numbers, strings);
}

static LogicalResult convertFirstLabelEncoder(Node &node) {
  Tensor strings = node.strings(node.getStrings("classes_strings"));
  return mapCategories(node, strings, node.iota(strings.getNumElements()));
}

static LogicalResult convertCategoryMapper(Node &node) {
  Tensor strings = node.strings(node.getStrings("cats_strings"));
  return mapCategories(
      node, strings,
      node.integers(node.getInts("cats_int64s").value_or(Shape())));
}

/// The columns keep the order of the classes.
static LogicalResult convertZipMap(Node &node) {
  FailureOr<Tensor> labels = readLabels(node, "classlabels_int64s");
  if (failed(labels))
    return failure();
  return node.setOutput(node.getInput());
}

std::vector<Converter> importer::getFeaturesConverters() {
  using namespace operands;
  return {
      {"ArrayFeatureExtractor",
       1,
       {anything, indices},
       convertExtractor,
       "",
       mlDomain},
      {"Binarizer", 1, {number}, convertBinarizer, "", mlDomain},
      {"CategoryMapper", 1, {anything}, convertCategoryMapper, "", mlDomain},
      {"FeatureVectorizer",
       1,
       {many(unrelated)},
       convertVectorizer,
       "",
       mlDomain},
      {"Imputer", 1, {number}, convertImputer, "", mlDomain},
      {"LabelEncoder", 1, {anything}, convertFirstLabelEncoder, "", mlDomain},
      {"LabelEncoder", 2, {anything}, convertLabelEncoder, "", mlDomain},
      {"Normalizer", 1, {number}, convertNormalizer, "", mlDomain},
      {"OneHotEncoder", 1, {anything}, convertOneHot, "", mlDomain},
      {"Scaler", 1, {number}, convertScaler, "", mlDomain},
      {"ZipMap", 1, {real}, convertZipMap, "gives its input", mlDomain},
  };
}

//===- TestBench.cpp - The codes of a network, for hardware ---------------===//

#include "exporter/TestBench.h"

#include "dialect/NN/IR/Signature.h"
#include "exporter/ArrayFiles.h"
#include "exporter/BenchFiles.h"
#include "exporter/LoweredNetwork.h"
#include "exporter/Rounding.h"
#include "quantizer/Plan/Request.h"

#include "llvm/Support/FormatVariadic.h"

#include <deque>
#include <fstream>
#include <nlohmann/json.hpp>

using namespace llvm;
using namespace pq;
using namespace pq::exporter;

using Json = nlohmann::ordered_json;
using quantizer::Assignment;

static constexpr const char *generator = "posit-quantize";
static constexpr const char *macrosName = "quire_steps.svh";
static constexpr size_t maxStemLength = 48;
/// A wider format has too many values to list.
static constexpr unsigned maxListedWidth = 16;

static DataType getCodeType(PositFormat format) {
  return static_cast<DataType>(static_cast<unsigned>(DataType::UInt8) +
                               Log2_32(format.storageWidth() / CHAR_BIT));
}

static Json describe(const onnx::NodeProto &node);

static Json describe(const onnx::AttributeProto &attribute) {
  if (attribute.has_i())
    return attribute.i();
  if (attribute.has_s())
    return attribute.s();
  if (!attribute.has_g())
    return attribute.ints();
  Json body;
  for (const onnx::ValueInfoProto &input : attribute.g().input())
    body["inputs"].push_back(input.name());
  for (const onnx::NodeProto &node : attribute.g().node())
    body["ops"].push_back(describe(node));
  for (const onnx::ValueInfoProto &output : attribute.g().output())
    body["outputs"].push_back(output.name());
  return body;
}

static Json describe(const onnx::NodeProto &node) {
  Json attributes = Json::object();
  for (const onnx::AttributeProto &attribute : node.attribute())
    attributes[attribute.name()] = describe(attribute);
  return {{"op", node.op_type()},
          {"inputs", node.input()},
          {"outputs", node.output()},
          {"attributes", std::move(attributes)}};
}

static void collectInputs(const onnx::NodeProto &node, StringSet<> &names) {
  names.insert_range(node.input());
  for (const onnx::AttributeProto &attribute : node.attribute())
    for (const onnx::NodeProto &inner : attribute.g().node())
      collectInputs(inner, names);
}

namespace {
class Writer final : public TestBench {
public:
  Writer(LoweredNetwork network, const QuantizedNetwork &source, Path folder,
         std::optional<PositFormat> core);

  void addInputs(ArrayRef<std::vector<char>> values,
                 ArrayRef<int64_t> sizes) override;
  void addLayer(int kernel, const void *stored,
                ArrayRef<int64_t> sizes) override;
  void addQuireStep(uint32_t op, uint32_t left, uint32_t right) override;
  void endQuireSteps(int64_t sample, int kernel) override;
  Expected<std::vector<std::string>> finish() override;

private:
  struct Array {
    TensorSpec tensor;
    std::optional<Assignment> assignment;
    std::string stem;
    ArrayFiles files;
    /// That of each sample.
    std::vector<Integers> shapes = {};

    void addSample(const void *stored, ArrayRef<int64_t> sizes);
  };

  Array &open(const TensorSpec &tensor,
              const std::optional<Assignment> &assignment = {});
  Array &openConstant(const TensorSpec &tensor, StringRef bytes,
                      const std::optional<Assignment> &assignment = {});
  Error close(Array &array, Json &entry);
  Error addTensor(Array &array, StringRef kind);
  Error addLayers();
  Error addQuire();

  LoweredNetwork network;
  Signature signature;
  Path folder;
  std::optional<PositFormat> core;
  Json index;
  std::deque<Array> arrays;
  std::vector<Array *> inputs;
  std::vector<Array *> layers;
  /// The file of values, for each format that has one.
  std::map<std::string, Json> tables;
  Array *steps = nullptr;
  int64_t endedSteps = 0;
  Json stretches = Json::array();
};
} // namespace

Writer::Writer(LoweredNetwork network, const QuantizedNetwork &source,
               Path folder, std::optional<PositFormat> core)
    : network(std::move(network)),
      signature(nn::getSignature(nn::getNetwork(source.module))),
      folder(std::move(folder)), core(core),
      index{{"version", formatVersion},
            {"generator", generator},
            {"name", source.plan.name},
            {"opset", GraphBuilder::opset},
            {"samples", 0}} {
  for (const char *list :
       {"inputs", "outputs", "tensors", "constants", "layers", "files"})
    index[list] = Json::array();
  for (const TensorSpec &input : signature.inputs) {
    inputs.push_back(&open(input));
    index["inputs"].push_back(input.name);
  }
  for (auto [output, result] :
       zip_equal(signature.outputs, this->network.results))
    index["outputs"].push_back({{"name", output.name}, {"tensor", result}});
  for (const LoweredNetwork::Layer &layer : this->network.layers)
    layers.push_back(&open(layer.tensor, layer.assignment));
  if (core)
    steps = &open({"quire", DataType::Float32, {}}, Assignment{*core});
}

Writer::Array &Writer::open(const TensorSpec &tensor,
                            const std::optional<Assignment> &assignment) {
  std::string stem = formatv("{0:D3}_", arrays.size());
  for (const char letter : StringRef(tensor.name).take_back(maxStemLength))
    stem += isAlnum(letter) ? letter : '_';
  const DataType type =
      assignment ? getCodeType(assignment->format) : tensor.type;
  const unsigned bits =
      assignment ? assignment->format.width : getInfo(type).bytes * CHAR_BIT;
  return arrays.emplace_back(tensor, assignment, stem,
                             ArrayFiles(folder / stem, type, bits));
}

Writer::Array &
Writer::openConstant(const TensorSpec &tensor, StringRef bytes,
                     const std::optional<Assignment> &assignment) {
  Array &array = open(tensor, assignment);
  array.files.append(bytes);
  return array;
}

void Writer::Array::addSample(const void *stored, ArrayRef<int64_t> sizes) {
  TensorSpec actual = tensor.at(sizes);
  if (assignment)
    actual.type = getCodeType(assignment->format);
  files.append({static_cast<const char *>(stored),
                static_cast<size_t>(actual.getBytes())});
  shapes.push_back(actual.shape);
}

void Writer::addInputs(ArrayRef<std::vector<char>> values,
                       ArrayRef<int64_t> sizes) {
  for (auto [array, value] : zip_equal(inputs, values))
    array->addSample(value.data(), sizes);
  index["samples"] = index["samples"].get<int64_t>() + 1;
}

void Writer::addLayer(int kernel, const void *stored, ArrayRef<int64_t> sizes) {
  layers[kernel]->addSample(stored, sizes);
}

void Writer::addQuireStep(uint32_t op, uint32_t left, uint32_t right) {
  for (const uint32_t word : {op, left, right})
    steps->files.append(
        asBytes(ArrayRef(word)).take_front(core->storageWidth() / CHAR_BIT));
}

void Writer::endQuireSteps(int64_t sample, int kernel) {
  const int64_t first =
      std::exchange(endedSteps, steps->files.countElements() / 3);
  if (first != endedSteps)
    stretches.push_back({{"sample", sample},
                         {"layer", layers[kernel]->tensor.name},
                         {"first", first},
                         {"count", endedSteps - first}});
}

Error Writer::close(Array &array, Json &entry) {
  Integers shape = array.tensor.shape;
  entry["shape"] = shape;
  if (!all_equal(array.shapes)) {
    entry["sample_shapes"] = array.shapes;
    shape = {array.files.countElements()};
  } else if (!array.shapes.empty()) {
    entry["shape"] = shape = array.shapes.front();
    shape.insert(shape.begin(), std::ssize(array.shapes));
  }
  index["files"].push_back(entry["file"] = array.stem + ".npy");
  index["files"].push_back(entry["mem"] = array.stem + ".mem");
  return array.files.finish(shape);
}

Error Writer::addTensor(Array &array, StringRef kind) {
  const DataType type = array.tensor.type;
  Json entry = {{"name", array.tensor.name},
                {"kind", kind.str()},
                {"format", type == DataType::Float32
                               ? "fp32"
                               : getInfo(type).name.str()}};
  if (Error error = close(array, entry))
    return error;
  if (const std::optional<Assignment> &posits = array.assignment) {
    const PositFormat format = posits->format;
    const std::string name = quantizer::toString(format);
    if (format.width <= maxListedWidth && !tables.contains(name)) {
      const std::vector<double> values = listValues(format);
      if (Error error = close(
              openConstant({name, DataType::Float64, {std::ssize(values)}},
                           asBytes(ArrayRef(values))),
              tables[name]))
        return error;
    }
    Integers scaleShape = posits->scaleShape;
    scaleShape.resize(array.tensor.shape.size(), 1);
    entry.update(
        {{"format", name},
         {"width", format.width},
         {"es", format.es},
         {"values", tables.contains(name) ? tables[name]["file"] : Json()},
         {"rounding", quantizer::toString(format.rounding).str()},
         {"flush", posits->flush},
         {"window", posits->window
                        ? Json{posits->window->low, posits->window->high}
                        : Json()},
         {"offset", posits->offset},
         {"scale_shape", scaleShape},
         {"scales", posits->scales},
         {"shift_axis", posits->shiftAxis},
         {"shifts", posits->shifts}});
  }
  index["tensors"].push_back(std::move(entry));
  return Error::success();
}

Error Writer::addLayers() {
  const onnx::GraphProto &graph = network.model.graph();
  StringSet<> read;
  for (const LoweredNetwork::Layer &layer : network.layers) {
    Json ops = Json::array();
    read.insert(layer.unrounded);
    for (const int node : seq(layer.firstNode, layer.endNode)) {
      ops.push_back(describe(graph.node(node)));
      collectInputs(graph.node(node), read);
    }
    index["layers"].push_back({{"name", layer.tensor.name},
                               {"nodes", layer.origins},
                               {"ops", std::move(ops)},
                               {"result", layer.unrounded}});
  }
  for (const onnx::TensorProto &constant : graph.initializer()) {
    if (!read.contains(constant.name()))
      continue;
    const TensorSpec tensor{
        constant.name(), fromOnnx(constant.data_type()),
        Integers(constant.dims().begin(), constant.dims().end())};
    Array &array = openConstant(tensor, constant.raw_data());
    if (network.floatWeights.contains(tensor.name)) {
      if (Error error = addTensor(array, "weight"))
        return error;
      continue;
    }
    Json entry = {{"name", tensor.name},
                  {"type", getInfo(tensor.type).name.str()}};
    if (Error error = close(array, entry))
      return error;
    index["constants"].push_back(std::move(entry));
  }
  return Error::success();
}

Error Writer::addQuire() {
  Json &quire = index["quire"];
  if (!core)
    return Error::success();
  const int64_t count = steps->files.countElements() / 3;
  steps->tensor.shape = {count, 3};
  Json entry = {{"format", quantizer::toString(*core)},
                {"rounding", quantizer::toString(core->rounding).str()}};
  if (Error error = close(*steps, entry))
    return error;
  entry["layers"] = stretches;
  quire = std::move(entry);
  if (Error error =
          writeFile(folder / benchName.str(), getBenchFile(benchName)))
    return error;
  index["files"].push_back(macrosName);
  return writeFile(
      folder / macrosName,
      formatv("`define WIDTH {0}\n`define ES {1}\n`define TRUNCATES {2}\n"
              "`define STEPS {3}\n`define FILE \"{4}.mem\"\n",
              core->width, core->es,
              core->rounding == Rounding::Truncate ? 1 : 0, count, steps->stem)
          .str());
}

Expected<std::vector<std::string>> Writer::finish() {
  for (const LoweredNetwork::Weight &weight : network.weights)
    if (Error error = addTensor(openConstant(weight.tensor,
                                             asBytes(ArrayRef(weight.codes)),
                                             weight.assignment),
                                "weight"))
      return error;
  std::vector<std::string> unseen;
  for (Array *array : concat<Array *const>(inputs, layers)) {
    if (array->shapes.empty())
      unseen.push_back(array->tensor.name);
    else if (Error error = addTensor(*array, "activation"))
      return error;
  }
  for (auto step : {&Writer::addLayers, &Writer::addQuire})
    if (Error error = (this->*step)())
      return error;
  if (Error error = writeFile(
          folder / indexName.str(),
          index.dump(1, ' ', false, Json::error_handler_t::replace) + '\n'))
    return error;
  return unseen;
}

Expected<std::unique_ptr<TestBench>>
TestBench::create(const QuantizedNetwork &network, const Path &folder,
                  std::optional<PositFormat> core) {
  Expected<LoweredNetwork> lowered = LoweredNetwork::of(network);
  if (!lowered)
    return lowered.takeError();
  return std::make_unique<Writer>(std::move(*lowered), network, folder, core);
}

std::vector<std::string> TestBench::listFiles(const Path &folder) {
  // Reading a pipe could block.
  const Path path = folder / indexName.str();
  if (std::error_code ignored; !is_regular_file(path, ignored))
    return {};
  Json index =
      Json::parse(std::ifstream(path), nullptr, /*allow_exceptions=*/false);
  if (!index.is_object() || index["generator"] != generator)
    return {};
  std::vector<std::string> names;
  for (const Json &name : index["files"])
    if (name.is_string() && !Path(name.get<std::string>()).has_parent_path())
      names.push_back(name);
  names.push_back(indexName.str());
  return names;
}

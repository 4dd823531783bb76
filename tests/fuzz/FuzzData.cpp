//===- FuzzData.cpp - Reads any bytes as data -----------------------------===//
//
// An input's first byte chooses the file's name, its second the model, and its
// third the options. The seeds decide which reader gets the work.
//
//===----------------------------------------------------------------------===//

#include "data/Dataset.h"
#include "data/Numpy/NpyHeader.h"
#include "data/Profile.h"
#include "tests/fuzz/Fuzz.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

using importer::DeclaredInput;

static constexpr int64_t anySize = -1;

static std::vector<DeclaredInput> chooseInputs(unsigned choice) {
  const std::vector<std::vector<TensorSpec>> models = {
      {{"x", DataType::Float32, {1, 4}}},
      {{"x", DataType::Float16, {anySize, anySize}}},
      {{"x", DataType::Int8, {2}}, {"mask", DataType::Bool, {1, 2}}},
      {{"x", DataType::Float32, {1, 3, 4, 4}}},
      {{"x", DataType::UInt8, {anySize, anySize, anySize, 1}}}};
  std::vector<DeclaredInput> inputs;
  for (const TensorSpec &spec : models[choice % models.size()]) {
    std::vector<DeclaredInput::Dim> dims;
    dims.reserve(spec.shape.size());
    for (const int64_t size : spec.shape)
      dims.push_back(
          {size == anySize ? std::nullopt : std::optional(size), ""});
    inputs.push_back({spec.name, spec.type, dims});
  }
  return inputs;
}

static DataOptions chooseOptions(unsigned choice) {
  const std::vector<DataOptions> options = {
      {},
      {.labelColumn = "last"},
      {.ignoredColumns = {"1", "id"}, .hasHeader = true},
      {.knownTable = {{"d", "c", "b", "a"}}},
      {.separator = ';', .decimalMark = ',', .hasHeader = false},
      {.preprocessing = {{"preprocess", "imagenet"}}}};
  return options[choice % options.size()];
}

/// Returns the path of the data.
static std::string placeFiles(unsigned choice, StringRef bytes,
                              DataOptions &options) {
  enum Role : uint8_t { AnyData, Tensor, Labels, Classes, Roles };
  const unsigned role = choice % Roles;
  if (role == AnyData || role == Tensor)
    return fuzz::saveFile(role == Tensor ? "work/data.pb" : "work/data", bytes);
  for (const char *name : {"a.npy", "b.npy", "c d.npy"})
    fuzz::saveFile(std::string("work/samples/") + name,
                   formatNpyHeader(DataType::UInt8, {1, 4}) + "abcd");
  options.labelsPath =
      fuzz::saveFile("work/labels", role == Labels ? bytes : "cat\ndog\ncat\n");
  if (role == Classes)
    options.classesPath = fuzz::saveFile("work/classes", bytes);
  return "work/samples";
}

Error fuzz::tryInput(StringRef bytes) {
  const unsigned role = takeChoice(bytes);
  const std::vector<DeclaredInput> inputs = chooseInputs(takeChoice(bytes));
  ReadRequest request{.inputs = inputs,
                      .options = chooseOptions(takeChoice(bytes))};
  const std::string path = placeFiles(role, bytes, request.options);
  Expected<Dataset> data = Dataset::open(path, request);
  if (!data)
    return data.takeError();
  auto pins = data->pinShapes(inputs, {});
  if (!pins)
    return pins.takeError();

  Signature signature{{}, {{"scores", DataType::Float32, {1, 2}}}};
  for (const DeclaredInput &input : getFedInputs(inputs, *pins)) {
    TensorSpec &spec = signature.inputs.emplace_back(input.name, input.type);
    for (const DeclaredInput::Dim &dim : *input.dims)
      spec.shape.push_back(dim.size.value_or(1));
  }
  auto samples = data->bind(signature);
  if (!samples)
    return samples.takeError();
  return DataProfile::measure(**samples, signature, {}).takeError();
}

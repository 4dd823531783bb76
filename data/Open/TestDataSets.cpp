//===- TestDataSets.cpp - Reads ONNX's test_data_set_N folders ------------===//

#include "data/Arrays/Matching.h"
#include "data/Arrays/MemoryArray.h"
#include "data/Messages.h"
#include "data/Open/Readers.h"
#include "importer/Importer.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

using importer::DeclaredInput;
using importer::TensorFile;

/// The entries that are named PREFIX, a number and SUFFIX, by that number.
static std::multimap<uint64_t, std::string>
findNumbered(ArrayRef<FolderEntry> entries, StringRef prefix,
             StringRef suffix) {
  std::multimap<uint64_t, std::string> found;
  for (const FolderEntry &entry : entries) {
    StringRef name = entry.name;
    uint64_t number = 0;
    if (entry.isFolder == suffix.empty() && name.consume_front(prefix) &&
        name.consume_back_insensitive(suffix) && !name.getAsInteger(10, number))
      found.emplace(number, entry.name);
  }
  return found;
}

/// Names the tensors by position, unless their own names serve.
static Error nameTensors(MutableArrayRef<TensorFile> tensors,
                         const ReadRequest &request) {
  auto isNamed = [&](const DeclaredInput &input) {
    return any_of(tensors, [&](const TensorFile &tensor) {
      return tensor.spec.name == input.name;
    });
  };
  std::vector<DeclaredInput> inputs = request.getSampledInputs();
  auto unnamed = find_if_not(inputs, isNamed);
  if (unnamed == inputs.end())
    return Error::success();
  const std::string problem = "no tensor is named '" + unnamed->name + "'";
  if (tensors.size() != inputs.size())
    inputs = request.inputs;
  if (tensors.size() != inputs.size())
    return createStringError(
        formatv("{0}, and the input_N.pb files cannot go by position: there "
                "are {1}, and the model takes {2}",
                problem, tensors.size(), inputs.size()));
  for (auto [tensor, input] : zip_equal(tensors, inputs)) {
    if (tensor.spec.name != input.name && request.hasInput(tensor.spec.name))
      return createStringError(
          formatv("{0}, and the one named '{1}' is in the position of '{2}'",
                  problem, tensor.spec.name, input.name));
    tensor.spec.name = input.name;
  }
  return Error::success();
}

/// A set is one call of the model, so an open first axis counts no samples.
static ArrayList makeArrays(std::vector<TensorFile> tensors,
                            const ReadRequest &request) {
  ArrayList arrays;
  for (TensorFile &tensor : tensors) {
    std::vector<int64_t> &shape = tensor.spec.shape;
    for (const DeclaredInput &input : request.inputs)
      if (input.name == tensor.spec.name && input.dims &&
          fitsDims(shape, *input.dims))
        shape.insert(shape.begin(), 1);
    arrays.push_back(std::make_shared<MemoryArray>(std::move(tensor.spec),
                                                   std::move(tensor.bytes)));
  }
  return arrays;
}

static Expected<ArrayList> readTestDataSet(const std::string &folder,
                                           const ReadRequest &request) {
  Expected<std::vector<FolderEntry>> entries = listFolder(folder);
  if (!entries)
    return entries.takeError();
  std::vector<TensorFile> tensors;
  for (const auto &[number, name] : findNumbered(*entries, "input_", ".pb"))
    if (Error error =
            importer::readTensorFile((Twine(folder) + "/" + name).str())
                .moveInto(tensors.emplace_back()))
      return addContext(name, std::move(error));
  if (tensors.empty())
    return createStringError("it has no input_0.pb");
  if (Error error = nameTensors(tensors, request))
    return error;
  return makeArrays(std::move(tensors), request);
}

Expected<ArrayList> eval::readTensorProto(const std::string &path,
                                          const ReadRequest &request) {
  std::vector<TensorFile> tensors(1);
  if (Error error = importer::readTensorFile(path).moveInto(tensors.front()))
    return error;
  if (Error error = nameTensors(tensors, request))
    return error;
  return makeArrays(std::move(tensors), request);
}

std::optional<Expected<ArrayList>>
eval::readTestDataSets(const std::string &folder, ArrayRef<FolderEntry> entries,
                       const ReadRequest &request) {
  if (!findNumbered(entries, "input_", ".pb").empty())
    return readTestDataSet(folder, request);
  auto shared = std::make_shared<const ReadRequest>(request);
  std::vector<SampleBatch> batches;
  for (const auto &[number, name] : findNumbered(entries, "test_data_set_", ""))
    batches.push_back(
        {name, [path = (Twine(folder) + "/" + name).str(), shared] {
           return readTestDataSet(path, *shared);
         }});
  if (batches.empty())
    return std::nullopt;
  return joinBatches(std::move(batches), request);
}

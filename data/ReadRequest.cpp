//===- ReadRequest.cpp - What a reader of data is told --------------------===//

#include "data/ReadRequest.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

using importer::DeclaredInput;
using importer::ImportOptions;

static std::vector<DeclaredInput::Dim> getFixedDims(ArrayRef<int64_t> shape) {
  std::vector<DeclaredInput::Dim> dims;
  for (int64_t size : shape)
    dims.push_back({size, ""});
  return dims;
}

static DeclaredInput applyPins(const DeclaredInput &declared,
                               const ImportOptions &pins) {
  DeclaredInput input = declared;
  if (auto shape = pins.shapes.find(input.name); shape != pins.shapes.end())
    input.dims = getFixedDims(shape->second);
  if (!declared.dims)
    return input;
  for (auto [axis, dim, open] :
       zip(seq(declared.dims->size()), *input.dims, *declared.dims)) {
    const std::string name = declared.nameSize(axis);
    if (open.varies || (!open.size && pins.ranges.contains(name)))
      dim = {std::nullopt, open.name, /*varies=*/true};
    else if (auto size = pins.dims.find(name);
             !dim.size && size != pins.dims.end())
      dim.size = size->second;
  }
  return input;
}

std::vector<DeclaredInput> eval::getFedInputs(ArrayRef<DeclaredInput> inputs,
                                              const ImportOptions &pins) {
  std::vector<DeclaredInput> fed;
  for (const DeclaredInput &input : inputs)
    if (!pins.constants.contains(input.name))
      fed.push_back(applyPins(input, pins));
  return fed;
}

std::vector<DeclaredInput> eval::getFedInputs(const Signature &signature) {
  std::vector<DeclaredInput> fed;
  fed.reserve(signature.inputs.size());
  for (const TensorSpec &input : signature.inputs) {
    std::vector<DeclaredInput::Dim> dims = getFixedDims(input.shape);
    for (auto [dim, extent] : zip(dims, input.extents))
      if (const std::optional<int64_t> number = extent.getSizeNumber())
        dim = {std::nullopt, signature.sizes[*number].name, /*varies=*/true};
    fed.push_back({input.name, input.type, dims});
  }
  return fed;
}

std::vector<DeclaredInput> ReadRequest::getSampledInputs() const {
  std::vector<DeclaredInput> sampled = inputs;
  erase_if(sampled, [&](const DeclaredInput &input) {
    return states.contains(input.name) || input.name == seedName;
  });
  return sampled.empty() ? inputs : sampled;
}

bool ReadRequest::hasInput(StringRef name) const {
  return any_of(inputs,
                [&](const DeclaredInput &input) { return input.name == name; });
}

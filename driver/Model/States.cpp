//===- States.cpp - Ties a streaming model's outputs to its inputs --------===//

#include "driver/Model/States.h"

#include "data/Messages.h"
#include "support/Spelling.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;

template <typename Tensors>
static Expected<size_t> findTensor(const Tensors &tensors, StringRef role,
                                   StringRef name) {
  Spelling spelling(name);
  for (auto [index, tensor] : enumerate(tensors)) {
    if (tensor.name == name)
      return index;
    spelling.consider(tensor.name);
  }
  return createStringError("--state OUTPUT=INPUT: the model has no " + role +
                           " named '" + name + "'" + spelling.suggest());
}

static std::string describe(const TensorSpec &tensor) {
  return formatv("'{0}' is {1} of shape {2}", tensor.name,
                 getInfo(tensor.type).name, eval::formatShape(tensor.shape));
}

Error driver::checkStateInputs(ArrayRef<importer::DeclaredInput> inputs,
                               const eval::StateNames &states) {
  for (const std::string &name : make_first_range(states))
    if (Error error = findTensor(inputs, "input", name).takeError())
      return error;
  return Error::success();
}

Expected<std::vector<codegen::StateLink>>
driver::linkStates(const Signature &signature, const eval::StateNames &states) {
  std::vector<codegen::StateLink> links;
  for (const auto &[inputName, outputName] : states) {
    codegen::StateLink &link = links.emplace_back();
    if (Error error = findTensor(signature.outputs, "output", outputName)
                          .moveInto(link.output))
      return error;
    if (Error error = findTensor(signature.inputs, "run-time input", inputName)
                          .moveInto(link.input))
      return error;
    const TensorSpec &output = signature.outputs[link.output];
    const TensorSpec &input = signature.inputs[link.input];
    if (output.type != input.type || output.getExtents() != input.getExtents())
      return createStringError("--state: output " + describe(output) +
                               ", but input " + describe(input));
  }
  return links;
}

//===- ConstantInputs.cpp - Finds inputs that never change ----------------===//

#include "driver/Planning/ConstantInputs.h"

#include "data/Elements.h"
#include "data/Subset.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

Expected<std::vector<ConstantInput>>
driver::findConstantInputs(eval::SampleSource &samples,
                           const Signature &signature,
                           ArrayRef<codegen::StateLink> states) {
  Expected<eval::Sample> first = eval::readFirstSample(samples);
  if (!first)
    return first.takeError();
  std::vector<ConstantInput> constants;
  for (auto [index, input] : enumerate(signature.inputs)) {
    const bool isUniform =
        all_equal(eval::toDoubles(input.type, first->inputs[index]));
    if (is_contained(map_range(states, std::mem_fn(&codegen::StateLink::input)),
                     index) ||
        input.name == seedName ||
        (samples.size() == 1 && (!isUniform || input.getNumElements() < 2)))
      continue;
    constants.push_back(
        {static_cast<unsigned>(index),
         !isUniform && getInfo(input.type).kind != DataTypeInfo::Kind::Float});
  }
  // By value, since zeros have two signs.
  auto dropChanged = [&](const eval::Sample &sample) {
    erase_if(constants, [&](const ConstantInput &input) {
      const DataType type = signature.inputs[input.index].type;
      return eval::toDoubles(type, sample.inputs[input.index]) !=
             eval::toDoubles(type, first->inputs[input.index]);
    });
    return Error::success();
  };
  // The second sample nearly always settles it.
  for (const int64_t count : {int64_t{2}, samples.size()})
    if (!constants.empty() && count <= samples.size())
      if (Error error =
              eval::Subset::takeFirst(samples, count).forEach(dropChanged))
        return error;
  return constants;
}

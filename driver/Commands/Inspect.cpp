//===- Inspect.cpp - Describes a model without compiling it ---------------===//

#include "driver/Options/Options.h"

using namespace pq;

llvm::Expected<importer::Inspection>
driver::inspect(const InspectOptions &options) {
  auto model = importer::OnnxModel::load(options.modelPath, options.outputs);
  if (!model)
    return model.takeError();
  return model->inspect(options.pins);
}

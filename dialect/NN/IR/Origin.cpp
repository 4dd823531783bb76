//===- Origin.cpp - The ONNX node that an op came from --------------------===//

#include "dialect/NN/IR/Origin.h"

#include "mlir/IR/BuiltinAttributes.h"

using namespace mlir;
using namespace pq::nn;

Origin Origin::of(Location location) {
  Origin origin;
  for (StringRef *field : {&origin.tensor, &origin.node, &origin.opType}) {
    auto named = dyn_cast<NameLoc>(location);
    if (!named)
      break;
    *field = named.getName().getValue();
    location = named.getChildLoc();
  }
  return origin;
}

Location Origin::toLocation(MLIRContext *context) const {
  Location location = UnknownLoc::get(context);
  for (StringRef field : {opType, node, tensor})
    location = NameLoc::get(StringAttr::get(context, field), location);
  return location;
}

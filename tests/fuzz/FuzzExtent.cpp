//===- FuzzExtent.cpp - Reads any bytes as a manifest's lengths -----------===//

#include "dialect/NN/IR/Extent.h"
#include "tests/fuzz/Fuzz.h"

using namespace pq;

llvm::Error fuzz::tryInput(llvm::StringRef bytes) {
  const std::optional<Extents> extents = parseExtents(bytes);
  if (!extents)
    return llvm::createStringError("these are no extents");
  formatExtents(*extents);
  return llvm::Error::success();
}

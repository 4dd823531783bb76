//===- TieWeights.cpp - One copy of a tied embedding ----------------------===//

#include "dialect/NN/IR/Constants.h"
#include "importer/Graph/GraphImporter.h"
#include "importer/Tensor.h"

using namespace mlir;
using namespace pq;

/// Whether `product` multiplies by the rows of `table`.
static bool multipliesBy(nn::MatMulOp product, Value table) {
  const std::optional<nn::ConstantData> own =
      nn::ConstantData::of(product.getRhs());
  const nn::ConstantData data = *nn::ConstantData::of(table);
  ArrayRef<int64_t> shape = nn::getShape(table);
  if (!own || nn::getShape(product.getRhs()).size() != 2 ||
      own->size() != data.size() || nn::getShape(product).back() != shape[0])
    return false;
  const int64_t rowStride = product.getTransposed() ? shape[1] : 1;
  const int64_t columnStride = product.getTransposed() ? 1 : shape[0];
  for (int64_t row : llvm::seq(shape[0]))
    for (int64_t column : llvm::seq(shape[1]))
      if (data.get<uint32_t>((row * shape[1]) + column) !=
          own->get<uint32_t>((row * rowStride) + (column * columnStride)))
        return false;
  return true;
}

void importer::tieWeights(Block &network) {
  for (auto lookup : network.getOps<nn::GatherOp>()) {
    auto table = lookup.getInput().getDefiningOp<nn::ConstantOp>();
    if (!table || lookup.getAxis() != 0 || nn::getShape(table).size() != 2 ||
        !getElementTypeOrSelf(table.getType()).isF32() ||
        table.getValue().isSplat())
      continue;
    for (auto product : network.getOps<nn::MatMulOp>())
      if (table->isBeforeInBlock(product) && multipliesBy(product, table)) {
        product.getRhsMutable().assign(table);
        product.setTransposed(true);
      }
  }
}

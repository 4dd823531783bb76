//===- WeightBlob.cpp - All of a model's constants, in one block ----------===//

#include "codegen/Program/WeightBlob.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;
using namespace pq::codegen;

static constexpr int64_t cacheLineBytes = 64;

/// Firmware would sooner have the flash than whole cache lines.
WeightBlob::WeightBlob(const Target &target)
    : tensorAlignment(target.hasOs ? cacheLineBytes
                                   : int64_t{sizeof(int64_t)}) {}

int64_t WeightBlob::append(int64_t bytes, int64_t alignment, Filler fill) {
  auto offset = static_cast<int64_t>(llvm::alignTo(used, alignment));
  items.push_back({offset, bytes, std::move(fill)});
  used = offset + bytes;
  return offset;
}

int64_t WeightBlob::add(Key key, int64_t bytes, Filler fill) {
  key.second.push_back(bytes);
  auto [place, isNew] = offsets.try_emplace(std::move(key));
  if (isNew)
    place->second = append(bytes, tensorAlignment, std::move(fill));
  return place->second;
}

int64_t WeightBlob::addBytes(std::vector<char> bytes) {
  int64_t size = std::ssize(bytes);
  return append(size, sizeof(float),
                [source = std::move(bytes)](MutableArrayRef<char> target) {
                  llvm::copy(source, target.begin());
                });
}

DenseResourceElementsAttr WeightBlob::build(MLIRContext *context) const {
  int64_t size = getSize();
  AsmResourceBlob blob = HeapAsmResourceBlob::allocate(size, cacheLineBytes);
  MutableArrayRef<char> bytes = blob.getMutableData();
  llvm::fill(bytes, 0);
  for (const Item &item : items)
    item.fill(bytes.slice(item.offset, item.bytes));
  auto type = RankedTensorType::get(size, IntegerType::get(context, 8));
  return DenseResourceElementsAttr::get(type, "weights", std::move(blob));
}

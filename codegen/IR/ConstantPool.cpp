//===- ConstantPool.cpp - Adds each constant to a module once -------------===//

#include "codegen/IR/ConstantPool.h"
#include "codegen/IR/ProgramOps.h"
#include "codegen/Target/VectorIsa.h"
#include "dialect/NN/IR/Constants.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using Filler = function_ref<void(MutableArrayRef<char>)>;

int64_t codegen::getSlackBytes(const VectorIsa &isa) {
  return std::max(2 * isa.registerBytes,
                  isa.getGroupLanes() * int64_t{sizeof(float)});
}

static ElementsAttr createBytes(MLIRContext *context, int64_t bytes,
                                Filler fill) {
  return nn::createElements(
      RankedTensorType::get(bytes, IntegerType::get(context, CHAR_BIT)), fill);
}

ConstantPool::ConstantPool(ModuleOp module, const Target &target)
    : target(target), symbols(module),
      place(llvm::find_if(*module.getBody(), llvm::IsaPred<func::FuncOp>)),
      count(llvm::range_size(module.getOps<program::ConstantOp>())) {}

FlatSymbolRefAttr ConstantPool::add(ElementsAttr value, bool isTable,
                                    bool isBorrowed) {
  // Firmware would sooner have the flash than whole cache lines.
  constexpr int64_t cacheLineBytes = 64;
  int64_t alignment = target.hasOs ? cacheLineBytes : sizeof(int64_t);
  OpBuilder b(value.getContext());
  auto constant = program::ConstantOp::create(
      b, b.getUnknownLoc(),
      (isTable ? "table." : "weights.") + std::to_string(count++),
      isTable ? sizeof(float) : alignment,
      isTable ? 0 : getSlackBytes(*target.isa) + packedOverreadBytes,
      isBorrowed, value);
  return FlatSymbolRefAttr::get(symbols.insert(constant, place));
}

FlatSymbolRefAttr ConstantPool::addPacked(Key key, int64_t bytes, Filler fill) {
  key.second.push_back(bytes);
  FlatSymbolRefAttr &symbol = weights[std::move(key)];
  if (!symbol)
    symbol = add(createBytes(symbols.getOp()->getContext(), bytes, fill),
                 /*isTable=*/false, /*isBorrowed=*/false);
  return symbol;
}

FlatSymbolRefAttr ConstantPool::addBorrowed(ElementsAttr value) {
  FlatSymbolRefAttr &symbol = weights[{nn::ConstantData(value).getAddress(0),
                                       {nn::getTensorBytes(value.getType())}}];
  if (!symbol)
    symbol = add(value, /*isTable=*/false, /*isBorrowed=*/true);
  return symbol;
}

FlatSymbolRefAttr ConstantPool::addTable(const std::vector<char> &bytes) {
  auto fill = [&](MutableArrayRef<char> out) { llvm::copy(bytes, out.data()); };
  FlatSymbolRefAttr &symbol = tables[bytes];
  if (!symbol)
    symbol =
        add(createBytes(symbols.getOp()->getContext(), std::ssize(bytes), fill),
            /*isTable=*/true, /*isBorrowed=*/false);
  return symbol;
}

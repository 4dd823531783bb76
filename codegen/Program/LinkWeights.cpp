//===- LinkWeights.cpp - Lays all constants out in one --------------------===//

#include "codegen/Passes.h"
#include "dialect/NN/IR/Constants.h"

#include "mlir/IR/DialectResourceBlobManager.h"

namespace pq::codegen {
#define GEN_PASS_DEF_LINKWEIGHTS
#include "codegen/Passes.h.inc"
} // namespace pq::codegen

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

namespace {
/// Places constants in the order of their first use, as a call reads them.
class WeightLayout {
public:
  explicit WeightLayout(ModuleOp module) : symbols(module) {}

  /// Points the addresses that `dispatch` takes into `linked`.
  void add(program::DispatchOp dispatch, StringRef linked);
  /// Frees each constant once it is copied, so that few are held twice.
  ElementsAttr link(MLIRContext *context);

private:
  program::ConstantOp lookup(program::AddressOp address) const {
    return symbols.lookup<program::ConstantOp>(address.getConstant());
  }

  SymbolTable symbols;
  llvm::MapVector<program::ConstantOp, int64_t> offsets;
  int64_t used = 0;
  /// With what a load may read past the end.
  int64_t size = 0;
};
} // namespace

void WeightLayout::add(program::DispatchOp dispatch, StringRef linked) {
  SmallVector<program::AddressOp> addresses;
  for (Value argument : dispatch.getArguments())
    if (auto address = argument.getDefiningOp<program::AddressOp>();
        address && lookup(address))
      addresses.push_back(address);
  // Tables come after weights, and so need little padding.
  llvm::sort(addresses, [&](auto left, auto right) {
    uint64_t first = lookup(left).getAlignment();
    uint64_t second = lookup(right).getAlignment();
    return first != second ? first > second : left->isBeforeInBlock(right);
  });
  const int64_t sizeBefore = size;
  for (program::AddressOp address : addresses) {
    program::ConstantOp constant = lookup(address);
    auto [place, isNew] = offsets.try_emplace(
        constant, llvm::alignTo(used, constant.getAlignment()));
    if (isNew) {
      used = place->second + nn::getTensorBytes(constant.getValue().getType());
      size = std::max<int64_t>(size, used + constant.getOverread());
    }
    address.setConstant(linked);
    address.setOffset(place->second + address.getOffset());
  }
  dispatch.setWeightBytes(size - sizeBefore);
}

ElementsAttr WeightLayout::link(MLIRContext *context) {
  AsmResourceBlob blob = HeapAsmResourceBlob::allocate(size, abiAlignment);
  MutableArrayRef<char> all = blob.getMutableData();
  char *next = all.data();
  for (auto [constant, offset] : offsets) {
    next = std::fill_n(next, all.data() + offset - next, 0);
    nn::ConstantData data(constant.getValue());
    int64_t bytes = nn::getTensorBytes(data.getAttr().getType());
    int64_t copies = data.isSplat() ? data.size() : 1;
    for (int64_t copy = 0; copy < copies; ++copy)
      next = std::copy_n(data.getAddress(0), bytes / copies, next);
    if (!constant.getBorrowed())
      nn::takeBlob(constant.getValue());
  }
  std::fill(next, all.end(), 0);
  auto type = RankedTensorType::get(size, IntegerType::get(context, CHAR_BIT));
  return DenseResourceElementsAttr::get(type, "weights", std::move(blob));
}

namespace {
struct LinkWeightsPass : codegen::impl::LinkWeightsBase<LinkWeightsPass> {
  void runOnOperation() override {
    constexpr StringLiteral name = "linked_weights";
    ModuleOp module = getOperation();
    WeightLayout layout(module);
    for (func::FuncOp entry : program::getEntries(module))
      for (auto dispatch : entry.getOps<program::DispatchOp>())
        layout.add(dispatch, name);
    ElementsAttr bytes = layout.link(&getContext());
    for (auto constant : llvm::to_vector(module.getOps<program::ConstantOp>()))
      constant.erase();
    auto b = OpBuilder::atBlockBegin(module.getBody());
    program::ConstantOp::create(b, module.getLoc(), name, abiAlignment,
                                /*overread=*/0, /*borrowed=*/false, bytes);
  }
};
} // namespace

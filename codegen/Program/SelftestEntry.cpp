//===- SelftestEntry.cpp - A function that checks its own library ---------===//

#include "codegen/Program/EntryBuilder.h"
#include "codegen/Program/Extras.h"
#include "codegen/Reals/Bits.h"
#include "dialect/NN/IR/Constants.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// `void (uint32_t *checksum, const T *elements, size_t count)`. Each element's
/// lowest byte comes first, on a big-endian machine too.
static func::FuncOp getChecksum(EntryBuilder &b, int64_t elementBytes) {
  const std::string name = "selftest_checksum." + std::to_string(elementBytes);
  if (auto known = b.module.lookupSymbol<func::FuncOp>(name))
    return known;
  OpBuilder::InsertionGuard guard(b);
  Type sizeType = b.getIntegerType(b.target.pointerBits);
  Type type = b.getIntegerType(elementBytes * CHAR_BIT);
  func::FuncOp function =
      b.beginHelper(name, {b.pointerType, b.pointerType, sizeType}, {});
  Value checksum = function.getArgument(0);
  Value zero = b.constant(sizeType, 0);
  auto loop = scf::ForOp::create(b, zero, function.getArgument(2),
                                 b.constant(sizeType, 1));
  func::ReturnOp::create(b);
  b.setInsertionPointToStart(loop.getBody());
  Lanes element(
      b, LLVM::LoadOp::create(b, type,
                              LLVM::GEPOp::create(b, b.pointerType, type,
                                                  function.getArgument(1),
                                                  loop.getInductionVar())));
  Lanes hash(b, b.loadWord(b.intType, checksum, 0));
  for (int64_t byte : llvm::seq(elementBytes))
    hash =
        exclusiveOr(b, hash,
                    (element >> (byte * CHAR_BIT)).to(b.intType) & UINT8_MAX) *
        int64_t{Checksum::prime};
  b.storeWord(hash, checksum, 0);
  return function;
}

void codegen::emitSelftest(EntryBuilder &b, func::FuncOp entry) {
  // What it should be is known only once the library has run.
  FlatSymbolRefAttr expected = program::addGlobal(
      b.module, expectedChecksumName, {1, 0, 0, 0}, sizeof(uint32_t));

  const Frame frame{b.beginEntry(entry.getName(), 1).getArgument(0)};
  Value checksum = b.allocateWords(1);
  b.storeWord(b.constant(b.intType, static_cast<int32_t>(Checksum().get())),
              checksum, 0);
  b.storeSizes(frame.arena, nn::getSignature(entry).getLargestSizes());
  auto add = [&](Value address, const Extent &elements, int64_t elementBytes) {
    Value count = computeLength(b, elements, frame.arena);
    func::CallOp::create(b, getChecksum(b, elementBytes),
                         ValueRange{checksum, address, count});
  };
  add(LLVM::AddressOfOp::create(b, b.weights),
      b.module->getAttrOfType<ElementsAttr>(program::weightsAttrName)
          .getNumElements(),
      1);
  Value status = b.callAll(
      entry, frame,
      [&](program::DispatchOp dispatch, int64_t) {
        return b.call(dispatch, frame);
      },
      [&](program::DispatchOp dispatch, int64_t) {
        Value result = dispatch.getDestination();
        add(b.locate(result, frame),
            multiplyAll(nn::getExtents(cast<ShapedType>(result.getType()))),
            nn::getElementBytes(getElementTypeOrSelf(result)));
      });

  auto wanted = LLVM::LoadOp::create(
      b, b.intType, LLVM::AddressOfOp::create(b, b.pointerType, expected));
  wanted.setVolatile_(true);
  Value error =
      LLVM::XOrOp::create(b, wanted, b.loadWord(b.intType, checksum, 0));
  Value fails = b.differs(LLVM::OrOp::create(b, error, status), 0);
  Value failure = b.constant(b.intType, selftestFailure);
  Value verdict =
      LLVM::SelectOp::create(b, fails, failure, b.constant(b.intType, 0));
  func::ReturnOp::create(b, verdict);
}

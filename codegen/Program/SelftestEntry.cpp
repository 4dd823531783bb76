//===- SelftestEntry.cpp - A function that checks its own library ---------===//

#include "codegen/Program/EntryBuilder.h"
#include "codegen/Program/Extras.h"
#include "dialect/NN/IR/Constants.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// `void (uint32_t *checksum, const char *bytes, size_t count)`
static func::FuncOp emitChecksum(EntryBuilder &b, Type sizeType) {
  func::FuncOp function = b.beginHelper(
      "selftest_checksum", {b.pointerType, b.pointerType, sizeType}, {});
  Value checksum = function.getArgument(0);
  Value zero = b.constant(sizeType, 0);
  auto loop = scf::ForOp::create(b, zero, function.getArgument(2),
                                 b.constant(sizeType, 1));
  func::ReturnOp::create(b);
  b.setInsertionPointToStart(loop.getBody());
  Value byte = LLVM::LoadOp::create(
      b, b.getI8Type(),
      LLVM::GEPOp::create(b, b.pointerType, b.getI8Type(),
                          function.getArgument(1), loop.getInductionVar()));
  Value word = LLVM::ZExtOp::create(b, b.intType, byte);
  Value mixed =
      LLVM::XOrOp::create(b, b.loadWord(b.intType, checksum, 0), word);
  b.storeWord(
      LLVM::MulOp::create(b, mixed, b.constant(b.intType, Checksum::prime)),
      checksum, 0);
  return function;
}

void codegen::emitSelftest(EntryBuilder &b, func::FuncOp entry) {
  Type sizeType = b.getIntegerType(b.target.pointerBits);
  func::FuncOp addBytes = emitChecksum(b, sizeType);
  // What it should be is known only once the library has run.
  FlatSymbolRefAttr expected =
      program::addGlobal(b.module, expectedChecksumName, {1, 0, 0, 0});

  const Frame frame{b.beginEntry(entry.getName(), 1).getArgument(0)};
  Value checksum = b.allocateWords(1);
  b.storeWord(b.constant(b.intType, static_cast<int32_t>(Checksum().get())),
              checksum, 0);
  const std::vector<int64_t> sizes = nn::getSignature(entry).getLargestSizes();
  b.storeSizes(frame.arena, sizes);
  auto add = [&](Value address, int64_t count) {
    Value bytes = b.constant(sizeType, count);
    func::CallOp::create(b, addBytes, ValueRange{checksum, address, bytes});
  };
  add(LLVM::AddressOfOp::create(b, b.weights),
      b.module->getAttrOfType<ElementsAttr>(program::weightsAttrName)
          .getNumElements());
  Value status = b.callAll(
      entry,
      [&](program::DispatchOp dispatch, int64_t) {
        return b.call(dispatch, frame);
      },
      [&](program::DispatchOp dispatch, int64_t) {
        Value result = dispatch.getDestination();
        add(b.locate(result, frame), program::getLargestBytes(result, sizes));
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

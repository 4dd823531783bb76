//===- TightenLoops.cpp - Inner loops for a core with few registers -------===//

#include "codegen/Object/TightenLoops.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace pq;

void codegen::requestUnrolling(Loop &loop, ScalarEvolution &evolution) {
  constexpr int64_t mostInstructions = 8;
  constexpr unsigned mostCopies = 4;
  BasicBlock &body = *loop.getHeader();
  const unsigned passes = evolution.getSmallConstantTripCount(&loop);
  const int64_t size = count_if(body, [](Instruction &op) {
    return !isa<PHINode, GetElementPtrInst, CastInst>(op) &&
           (op.mayReadOrWriteMemory() || op.getType()->isVectorTy() ||
            isa<CallInst>(op));
  });
  if (loop.getNumBlocks() != 1 || passes < 2 || size > mostInstructions / 2)
    return;
  unsigned copies = mostCopies;
  while (passes % copies != 0)
    --copies;
  addStringMetadataToLoop(&loop, "llvm.loop.unroll.count", copies);
}

namespace {
/// Accesses that move together, and lie near enough to share an address.
struct Stream {
  const SCEVAddRecExpr *first;
  SmallVector<std::pair<Instruction *, int64_t>> accesses;

  int64_t getStep() const {
    return cast<SCEVConstant>(first->getOperand(1))->getAPInt().getSExtValue();
  }
};
} // namespace

/// LLVM's own test does not know how near MVE's offsets must be.
static bool isInReach(Instruction &access, int64_t offset,
                      const TargetTransformInfo &machine) {
  Type *type = getLoadStoreType(&access);
  if (type->isVectorTy())
    return isInt<CHAR_BIT>(offset / (type->getScalarSizeInBits() / CHAR_BIT));
  return machine.isLegalAddressingMode(type, nullptr, offset, true, 0);
}

static SmallVector<Stream> findStreams(Loop &loop, ScalarEvolution &evolution,
                                       const TargetTransformInfo &machine) {
  SmallVector<Stream> streams;
  auto add = [&](Instruction &access, const SCEVAddRecExpr *address) {
    for (Stream &stream : streams)
      if (std::optional<APInt> offset =
              evolution.computeConstantDifference(address, stream.first);
          offset && isInReach(access, offset->getSExtValue(), machine))
        return stream.accesses.push_back({&access, offset->getSExtValue()});
    streams.push_back({address, {{&access, 0}}});
  };
  for (BasicBlock *block : loop.blocks())
    for (Instruction &op : *block)
      if (Value *pointer = getLoadStorePointerOperand(&op))
        if (const auto *address =
                dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(pointer));
            address && address->getLoop() == &loop &&
            isa<SCEVConstant>(address->getOperand(1)))
          add(op, address);
  return streams;
}

void codegen::walkByPointers(Loop &loop, ScalarEvolution &evolution,
                             const TargetTransformInfo &machine) {
  BasicBlock *before = loop.getLoopPreheader();
  BasicBlock *latch = loop.getLoopLatch();
  const unsigned passes = evolution.getSmallConstantTripCount(&loop);
  const SmallVector<Stream> streams = findStreams(loop, evolution, machine);
  SCEVExpander expander(evolution, "stream");
  if (!before || !latch || streams.empty() ||
      !all_of(streams, [&](const Stream &stream) {
        return expander.isSafeToExpandAt(stream.first->getStart(),
                                         before->getTerminator());
      }))
    return;

  IRBuilder<> b(before->getTerminator());
  const DataLayout &layout = before->getDataLayout();
  auto advance = [&](Value *pointer, int64_t bytes) {
    return b.CreatePtrAdd(
        pointer,
        ConstantInt::getSigned(layout.getIndexType(b.getPtrTy()), bytes));
  };
  Value *goesOn = nullptr;
  bool hasVectors = false;
  for (const Stream &stream : streams) {
    Value *start = expander.expandCodeFor(stream.first->getStart(), nullptr,
                                          before->getTerminator());
    b.SetInsertPoint(before->getTerminator());
    // A frozen pointer is one that strength reduction cannot see through.
    start = b.CreateFreeze(start);
    Value *end = advance(start, stream.getStep() * passes);
    b.SetInsertPoint(loop.getHeader()->begin());
    PHINode *pointer = b.CreatePHI(b.getPtrTy(), 2);
    for (auto [access, offset] : stream.accesses) {
      b.SetInsertPoint(access);
      access->setOperand(isa<StoreInst>(access), advance(pointer, offset));
      hasVectors |= getLoadStoreType(access)->isVectorTy();
    }
    b.SetInsertPoint(latch->getTerminator());
    Value *next = b.CreateFreeze(advance(pointer, stream.getStep()));
    pointer->addIncoming(start, before);
    pointer->addIncoming(next, latch);
    goesOn = b.CreateICmpNE(next, end);
  }

  // A core with MVE counts passes for nothing.
  auto *branch = dyn_cast<BranchInst>(latch->getTerminator());
  if (passes != 0 && !hasVectors && branch && loop.getExitingBlock() == latch) {
    if (branch->getSuccessor(0) != loop.getHeader())
      branch->swapSuccessors();
    branch->setCondition(goesOn);
  }
  evolution.forgetLoop(&loop);
}

//===- AddInputChecks.cpp - Makes the entry points refuse NaN and infinity ===//

#include "codegen/Object/AddInputChecks.h"

#include "codegen/Object/Compile.h"
#include "codegen/Target/VectorIsa.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

namespace {
/// An element's rank is its bits under `mask`, with those of `flip` inverted.
/// The infinities rank above all numbers, and NaN above them.
struct Coding {
  APInt mask;
  APInt flip;
  APInt firstNotFinite;
  APInt firstNan;
  APInt nan;
};

/// What an entry point takes in place of floats.
enum class Form : uint8_t { Floats, Raw, Bytes };

class CheckEmitter {
public:
  CheckEmitter(Module &module, const CompiledModel &model)
      : module(module), model(model), b(module.getContext()),
        sizeType(b.getIntPtrTy(module.getDataLayout())) {}

  /// The entry point's parameter `inputList` is followed by its outputs.
  void protect(StringRef suffix, unsigned inputList, Form form);

private:
  std::optional<Coding> findCoding(size_t tensor, Form form) const;
  BasicBlock *addBlock() {
    return BasicBlock::Create(b.getContext(), "",
                              b.GetInsertBlock()->getParent());
  }
  Value *getSize(int64_t size) { return ConstantInt::get(sizeType, size); }
  Value *loadTensor(Value *list, size_t number) {
    return b.CreateLoad(b.getPtrTy(),
                        b.CreateConstGEP1_64(b.getPtrTy(), list, number));
  }
  Value *emitLoop(int64_t end, int64_t step, Value *initial,
                  function_ref<Value *(Value *index, Value *carried)> body);
  Value *emitHighestRank(Value *input, int64_t count, const Coding &coding);
  void emitFill(Value *output, int64_t count, const Coding &coding);
  Value *callForTensor(StringRef job, Value *tensor, int64_t count,
                       const Coding &coding, Type *result,
                       function_ref<Value *(Value *tensor)> body);
  Value *emitInputSearches(Value *list, Form form);
  void emitOutputFills(Value *list, Form form);

  Module &module;
  const CompiledModel &model;
  IRBuilder<> b;
  IntegerType *sizeType;
};
} // namespace

static const fltSemantics *getSemantics(DataType type) {
  switch (type) {
  case DataType::Float16:
    return &APFloat::IEEEhalf();
  case DataType::BFloat16:
    return &APFloat::BFloat();
  case DataType::Float32:
    return &APFloat::IEEEsingle();
  case DataType::Float64:
    return &APFloat::IEEEdouble();
  default:
    return nullptr;
  }
}

/// Tensors count through the inputs and then the outputs. Integers have none.
std::optional<Coding> CheckEmitter::findCoding(size_t tensor, Form form) const {
  const auto &[inputs, outputs] = model.signature;
  const bool isInput = tensor < inputs.size();
  if (form == Form::Bytes && isInput && model.extras.bytes[tensor])
    return std::nullopt;
  if (form == Form::Raw)
    if (const std::optional<RawCoding> &raw = model.extras.raw[tensor]) {
      const unsigned bits = raw->format.storageWidth();
      const APInt nar = APInt::getSignMask(raw->format.width);
      const APInt mask = APInt::getLowBitsSet(bits, raw->format.width);
      return Coding{mask, mask ^ nar.zext(bits), mask, mask, nar.sext(bits)};
    }
  const fltSemantics *semantics = getSemantics(
      (isInput ? inputs[tensor] : outputs[tensor - inputs.size()]).type);
  if (!semantics)
    return std::nullopt;
  const APInt infinity = APFloat::getInf(*semantics).bitcastToAPInt();
  const unsigned bits = infinity.getBitWidth();
  return Coding{APInt::getSignedMaxValue(bits), APInt::getZero(bits), infinity,
                infinity + 1, APFloat::getQNaN(*semantics).bitcastToAPInt()};
}

/// Runs at least once. Nothing is carried if `initial` is null.
Value *CheckEmitter::emitLoop(int64_t end, int64_t step, Value *initial,
                              function_ref<Value *(Value *, Value *)> body) {
  BasicBlock *before = b.GetInsertBlock();
  BasicBlock *loop = addBlock();
  b.CreateBr(loop);
  b.SetInsertPoint(loop);
  PHINode *index = b.CreatePHI(sizeType, 2);
  PHINode *carried = initial ? b.CreatePHI(initial->getType(), 2) : nullptr;
  Value *result = body(index, carried);
  Value *next = b.CreateAdd(index, getSize(step));
  index->addIncoming(getSize(0), before);
  index->addIncoming(next, loop);
  if (carried) {
    carried->addIncoming(initial, before);
    carried->addIncoming(result, loop);
  }
  BasicBlock *after = addBlock();
  b.CreateCondBr(b.CreateICmpULT(next, getSize(end)), loop, after);
  b.SetInsertPoint(after);
  return result;
}

Value *CheckEmitter::emitHighestRank(Value *input, int64_t count,
                                     const Coding &coding) {
  const int64_t bytes = coding.mask.getBitWidth() / CHAR_BIT;
  const int64_t wanted = model.target.isa->getByteLanes() / bytes;
  // Some machines compare vectors of 64-bit integers only as floats.
  const bool isVector = wanted > 1 && count >= wanted && bytes < 8;
  const int64_t lanes = isVector ? wanted : 1;
  Type *element = b.getIntNTy(coding.mask.getBitWidth());
  Type *type = isVector ? FixedVectorType::get(element, lanes) : element;
  auto getRank = [&](Value *index) {
    Value *bits = b.CreateAlignedLoad(type, b.CreateGEP(element, input, index),
                                      Align(bytes));
    return b.CreateXor(b.CreateAnd(bits, coding.mask), coding.flip);
  };
  // The last vector may overlap the one before it.
  Value *highest =
      emitLoop(count - lanes, lanes, getRank(getSize(count - lanes)),
               [&](Value *index, Value *carried) {
                 return b.CreateBinaryIntrinsic(Intrinsic::umax, carried,
                                                getRank(index));
               });
  return isVector ? b.CreateIntMaxReduce(highest) : highest;
}

void CheckEmitter::emitFill(Value *output, int64_t count,
                            const Coding &coding) {
  Value *nan = b.getInt(coding.nan);
  emitLoop(count, 1, nullptr, [&](Value *index, Value *) -> Value * {
    b.CreateStore(nan, b.CreateGEP(nan->getType(), output, index));
    return nullptr;
  });
}

/// Equal tensors share a function, in every entry point.
Value *CheckEmitter::callForTensor(StringRef job, Value *tensor, int64_t count,
                                   const Coding &coding, Type *result,
                                   function_ref<Value *(Value *)> body) {
  const std::string symbol =
      formatv("{0}.{1}.{2:x-}", job, count, coding.nan.getZExtValue());
  Function *function = module.getFunction(symbol);
  if (!function) {
    const IRBuilderBase::InsertPointGuard guard(b);
    function = Function::Create(FunctionType::get(result, b.getPtrTy(), false),
                                Function::InternalLinkage, symbol, module);
    b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", function));
    Value *returned = body(function->getArg(0));
    b.Insert(ReturnInst::Create(b.getContext(), returned));
  }
  return b.CreateCall(function, tensor);
}

Value *CheckEmitter::emitInputSearches(Value *list, Form form) {
  Value *found = b.getFalse();
  for (auto [number, input] : enumerate(model.signature.inputs)) {
    const std::optional<Coding> coding = findCoding(number, form);
    const int64_t count = input.getNumElements();
    const InputCheck check = model.inputChecks[number];
    if (!coding || check == InputCheck::None || count == 0)
      continue;
    Value *firstRefused = b.getInt(
        check == InputCheck::Nan ? coding->firstNan : coding->firstNotFinite);
    Value *highest =
        callForTensor("find_highest_rank", loadTensor(list, number), count,
                      *coding, firstRefused->getType(), [&](Value *tensor) {
                        return emitHighestRank(tensor, count, *coding);
                      });
    found = b.CreateOr(b.CreateICmpUGE(highest, firstRefused), found);
  }
  return found;
}

void CheckEmitter::emitOutputFills(Value *list, Form form) {
  const auto &[inputs, outputs] = model.signature;
  for (auto [number, output] : enumerate(outputs)) {
    const std::optional<Coding> coding =
        findCoding(inputs.size() + number, form);
    const int64_t count = output.getNumElements();
    if (coding && count != 0)
      callForTensor("fill_with_nan", loadTensor(list, number), count, *coding,
                    b.getVoidTy(), [&](Value *tensor) -> Value * {
                      emitFill(tensor, count, *coding);
                      return nullptr;
                    });
  }
}

void CheckEmitter::protect(StringRef suffix, unsigned inputList, Form form) {
  Function *entry = module.getFunction((model.name + suffix).str());
  if (!entry)
    return;
  SmallVector<ReturnInst *> returns;
  for (BasicBlock &block : *entry)
    if (auto *exit = dyn_cast<ReturnInst>(block.getTerminator()))
      returns.push_back(exit);

  // First, since an input may lie in the arena.
  b.SetInsertPoint(entry->getEntryBlock().getFirstInsertionPt());
  Value *found = emitInputSearches(entry->getArg(inputList), form);

  BasicBlock *refusal = addBlock();
  b.SetInsertPoint(refusal);
  emitOutputFills(entry->getArg(inputList + 1), form);
  b.CreateRet(b.getInt32(notFiniteStatus));
  for (ReturnInst *exit : returns) {
    BasicBlock *before = exit->getParent();
    BasicBlock *after = before->splitBasicBlock(exit);
    before->getTerminator()->eraseFromParent();
    b.SetInsertPoint(before);
    Value *metNan =
        b.CreateICmpEQ(exit->getReturnValue(), b.getInt32(notFiniteStatus));
    b.CreateCondBr(b.CreateOr(found, metNan), refusal, after);
  }
}

void codegen::addInputChecks(Module &module, const CompiledModel &model,
                             bool hasGuardedLayers) {
  if (!hasGuardedLayers && all_of(model.inputChecks, [](InputCheck check) {
        return check == InputCheck::None;
      }))
    return;
  CheckEmitter emitter(module, model);
  emitter.protect("_invoke", 1, Form::Floats);
  emitter.protect("_trace", 1, Form::Floats);
  emitter.protect("_trace_threaded", 2, Form::Floats);
  emitter.protect("_invoke_raw", 1, Form::Raw);
  emitter.protect("_invoke_uint8", 1, Form::Bytes);
}

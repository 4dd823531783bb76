//===- EntryCloner.cpp - Copies an entry point for narrower tensors -------===//

#include "codegen/Object/EntryCloner.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace pq::codegen;

static constexpr unsigned floatBits = 32;

/// The parameters of NAME_invoke that list the tensors.
static constexpr unsigned inputList = 1;
static constexpr unsigned outputList = 2;

/// 0 for a type that is not made of whole floats.
static unsigned countFloats(Type *type) {
  const uint64_t bits = type->getPrimitiveSizeInBits().getKnownMinValue();
  return bits % floatBits == 0 ? bits / floatBits : 0;
}

/// The loads, or else the stores, through `base`; or nothing if it has any
/// other use.
static std::optional<SmallVector<Instruction *>> findAccesses(Argument *base,
                                                              bool stores) {
  SmallVector<Instruction *> accesses;
  SetVector<Value *> pointers;
  pointers.insert(base);
  for (size_t next = 0; next < pointers.size(); ++next) {
    for (User *user : pointers[next]->users()) {
      if (isa<GetElementPtrInst, PHINode, SelectInst, FreezeInst>(user))
        pointers.insert(user);
      else if (getLoadStorePointerOperand(user) == pointers[next] &&
               isa<StoreInst>(user) == stores &&
               countFloats(getLoadStoreType(user)) != 0)
        accesses.push_back(cast<Instruction>(user));
      else if (!isa<ICmpInst>(user))
        return std::nullopt;
    }
  }
  // A choice between two tensors, as in a concatenation, has no one base.
  for (Value *pointer : pointers)
    if (auto *derived = dyn_cast<Instruction>(pointer))
      for (Value *operand : derived->operands())
        if (operand->getType()->isPointerTy() && !pointers.contains(operand))
          return std::nullopt;
  return accesses;
}

/// The kernel still works out addresses as if of floats. Their distance from
/// `base` says which elements it means.
static void convertAccess(Instruction *access, Argument *base,
                          const Conversion &conversion) {
  IRBuilder<> b(access);
  Type *addressType = access->getDataLayout().getIntPtrType(base->getType());
  Value *first = b.CreateLShr(
      b.CreateSub(
          b.CreatePtrToInt(getLoadStorePointerOperand(access), addressType),
          b.CreatePtrToInt(base, addressType)),
      2, "", /*isExact=*/true);
  const unsigned lanes = countFloats(getLoadStoreType(access));
  auto *wordsType = FixedVectorType::get(b.getInt32Ty(), lanes);
  auto *store = dyn_cast<StoreInst>(access);
  Value *words = store ? b.CreateBitCast(store->getValueOperand(), wordsType)
                       : PoisonValue::get(wordsType);
  for (unsigned lane = 0; lane < lanes; ++lane) {
    Value *element = b.CreateAdd(first, ConstantInt::get(addressType, lane));
    Value *address = b.CreateGEP(conversion.storage, base, element);
    if (store) {
      b.CreateStore(b.CreateCall(conversion.function,
                                 b.CreateExtractElement(words, lane)),
                    address);
      continue;
    }
    Value *word = b.CreateCall(conversion.function,
                               {b.CreateLoad(conversion.storage, address),
                                b.CreateTrunc(element, b.getInt32Ty())});
    words = b.CreateInsertElement(words, word, lane);
  }
  if (!store)
    access->replaceAllUsesWith(b.CreateBitCast(words, access->getType()));
  access->eraseFromParent();
}

/// The tensor whose address `pointer` takes from an entry point's lists.
std::optional<size_t> EntryCloner::findTensor(Value *pointer) const {
  auto *load = dyn_cast<LoadInst>(pointer);
  if (!load)
    return std::nullopt;
  const DataLayout &layout = load->getDataLayout();
  APInt offset(layout.getIndexSizeInBits(0), 0);
  auto *list = dyn_cast<Argument>(
      load->getPointerOperand()->stripAndAccumulateConstantOffsets(
          layout, offset, /*AllowNonInbounds=*/true));
  if (!list || !is_contained({inputList, outputList}, list->getArgNo()))
    return std::nullopt;
  return (offset.getZExtValue() / layout.getPointerSize()) +
         (list->getArgNo() == outputList ? inputCount : 0);
}

static SmallVector<CallInst *> listKernelCalls(Function &entry) {
  SmallVector<CallInst *> calls;
  for (Instruction &instruction : instructions(entry))
    if (auto *call = dyn_cast<CallInst>(&instruction))
      if (call->getCalledFunction() &&
          !call->getCalledFunction()->isDeclaration())
        calls.push_back(call);
  return calls;
}

bool EntryCloner::canConvert(Function &entry, size_t tensor) const {
  for (CallInst *call : listKernelCalls(entry))
    for (Argument &parameter : call->getCalledFunction()->args())
      if (findTensor(call->getArgOperand(parameter.getArgNo())) == tensor &&
          !findAccesses(&parameter, /*stores=*/tensor >= inputCount))
        return false;
  return true;
}

Function *EntryCloner::cloneKernel(Function &kernel,
                                   const Conversions &conversions) {
  Function *&copy = kernels[{&kernel, conversions}];
  if (copy)
    return copy;
  ValueToValueMapTy unused;
  copy = CloneFunction(&kernel, unused);
  copy->setName(kernel.getName() + ".converting");
  // Those addresses may now lie beyond the caller's buffer.
  for (Instruction &instruction : instructions(copy))
    if (isa<GetElementPtrInst>(instruction))
      instruction.dropPoisonGeneratingFlags();
  for (const auto &[number, conversion] : conversions) {
    Argument *base = copy->getArg(number);
    const bool stores = conversion.function->arg_size() == 1;
    const auto accesses = findAccesses(base, stores);
    for (Instruction *access : *accesses)
      convertAccess(access, base, conversion);
  }
  return copy;
}

Function *EntryCloner::clone(Function &entry, const Twine &name,
                             const std::map<size_t, Conversion> &conversions) {
  ValueToValueMapTy unused;
  Function *copy = CloneFunction(&entry, unused);
  copy->setName(name);
  for (CallInst *call : listKernelCalls(*copy)) {
    Conversions own;
    for (const Use &argument : call->args())
      if (std::optional<size_t> tensor = findTensor(argument);
          tensor && conversions.contains(*tensor))
        own.emplace(argument.getOperandNo(), conversions.at(*tensor));
    if (!own.empty())
      call->setCalledFunction(cloneKernel(*call->getCalledFunction(), own));
  }
  return copy;
}

//===- Selftest.cpp - Checks a stored sample on the device ----------------===//

#include "codegen/Object/Selftest.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

static constexpr uint32_t fnvPrime = 16777619;
static constexpr const char *expectedName = "selftest_expected";

/// Below this, a table and a copy of the first kernel cost more than they save.
static constexpr int64_t leastCodedElements = 1024;
/// Larger outputs go behind the arena.
static constexpr uint64_t maxStackOutputBytes = 1024;

void Checksum::add(ArrayRef<char> bytes) {
  for (char byte : bytes)
    value = (value ^ static_cast<uint8_t>(byte)) * fnvPrime;
}

/// Values at even steps through the distinct ones, so all of a picture's.
static ByteCoding choosePalette(ArrayRef<float> values) {
  std::vector<float> distinct = values;
  sort(distinct);
  distinct.erase(unique(distinct), distinct.end());
  ByteCoding::Table table{};
  for (auto [index, entry] : enumerate(table))
    entry = distinct[index * (distinct.size() - 1) / (table.size() - 1)];
  return {{table}};
}

StoredInput codegen::storeInput(const TensorSpec &input, ArrayRef<char> bytes,
                                const std::optional<ByteCoding> &preferred) {
  if (input.type != DataType::Float32 ||
      (!preferred && input.getNumElements() < leastCodedElements))
    return {bytes};
  std::vector<float> values(input.getNumElements());
  copy(bytes, reinterpret_cast<char *>(values.data()));
  if (!all_of(values, [](float value) { return std::isfinite(value); }))
    return {bytes};
  StoredInput stored{{}, preferred ? *preferred : choosePalette(values)};
  for (auto [element, value] : enumerate(values)) {
    const ByteCoding::Table &table = stored.coding->getTable(element);
    const auto *nearest = std::ranges::min_element(
        table, {}, [value](float entry) { return std::abs(entry - value); });
    stored.bytes.push_back(static_cast<char>(nearest - table.begin()));
  }
  return stored;
}

std::vector<char> codegen::decode(const StoredInput &input) {
  if (!input.coding)
    return input.bytes;
  std::vector<char> bytes;
  for (auto [element, code] : enumerate(input.bytes))
    append_range(
        bytes, bit_cast<std::array<char, sizeof(float)>>(input.coding->getTable(
                   element)[static_cast<uint8_t>(code)]));
  return bytes;
}

GlobalVariable *codegen::addConstant(Module &module, const Twine &name,
                                     Constant *value) {
  auto *global = new GlobalVariable(module, value->getType(),
                                    /*isConstant=*/true,
                                    GlobalValue::InternalLinkage, value, name);
  global->setSection(
      (".rodata." + module.getName() + "_" + global->getName()).str());
  global->setAlignment(Align(sizeof(uint64_t)));
  return global;
}

namespace {
class SelftestEmitter {
public:
  SelftestEmitter(Module &module, CompiledModel &model)
      : module(module), model(model), selftest(*model.extras.selftest),
        b(module.getContext()),
        sizeType(b.getIntPtrTy(module.getDataLayout())) {}

  void emit(Function &trace);

private:
  Function *begin(const Twine &name, Type *result, ArrayRef<Type *> parameters,
                  Function::LinkageTypes linkage = Function::InternalLinkage);
  BasicBlock *addBlock() {
    return BasicBlock::Create(b.getContext(), "",
                              b.GetInsertBlock()->getParent());
  }
  Function *emitChecksum();
  Function *emitObserver(Function *checksum);
  SmallVector<Value *> placeOutputs(Value *arena);
  Value *emitList(ArrayRef<Value *> pointers);

  Module &module;
  CompiledModel &model;
  const Selftest &selftest;
  IRBuilder<> b;
  IntegerType *sizeType;
};
} // namespace

Function *SelftestEmitter::begin(const Twine &name, Type *result,
                                 ArrayRef<Type *> parameters,
                                 Function::LinkageTypes linkage) {
  Function *function = Function::Create(
      FunctionType::get(result, parameters, false), linkage, name, module);
  b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", function));
  return function;
}

/// void (uint32_t *checksum, const char *bytes, size_t count)
Function *SelftestEmitter::emitChecksum() {
  Function *function = begin("selftest_checksum", b.getVoidTy(),
                             {b.getPtrTy(), b.getPtrTy(), sizeType});
  Value *checksum = function->getArg(0);
  BasicBlock *entry = b.GetInsertBlock();
  BasicBlock *head = addBlock();
  BasicBlock *body = addBlock();
  BasicBlock *exit = addBlock();
  b.CreateBr(head);
  b.SetInsertPoint(head);
  PHINode *index = b.CreatePHI(sizeType, 2);
  index->addIncoming(ConstantInt::get(sizeType, 0), entry);
  b.CreateCondBr(b.CreateICmpULT(index, function->getArg(2)), body, exit);

  b.SetInsertPoint(body);
  Value *byte =
      b.CreateLoad(b.getInt8Ty(), b.CreatePtrAdd(function->getArg(1), index));
  Value *mixed = b.CreateXor(b.CreateLoad(b.getInt32Ty(), checksum),
                             b.CreateZExt(byte, b.getInt32Ty()));
  b.CreateStore(b.CreateMul(mixed, b.getInt32(fnvPrime)), checksum);
  index->addIncoming(b.CreateAdd(index, ConstantInt::get(sizeType, 1)), body);
  b.CreateBr(head);
  b.SetInsertPoint(exit);
  b.CreateRetVoid();
  return function;
}

Function *SelftestEmitter::emitObserver(Function *checksum) {
  SmallVector<Constant *> sizes;
  for (int64_t bytes : selftest.resultBytes)
    sizes.push_back(ConstantInt::get(sizeType, bytes));
  Constant *table = addConstant(
      module, "selftest_sizes",
      ConstantArray::get(ArrayType::get(sizeType, sizes.size()), sizes));
  Function *observer = begin("selftest_observer", b.getVoidTy(),
                             {b.getPtrTy(), b.getInt32Ty(), b.getPtrTy()});
  Value *bytes =
      b.CreateLoad(sizeType, b.CreateGEP(sizeType, table, observer->getArg(1)));
  b.CreateCall(checksum, {observer->getArg(0), observer->getArg(2), bytes});
  b.CreateRetVoid();
  return observer;
}

SmallVector<Value *> SelftestEmitter::placeOutputs(Value *arena) {
  SmallVector<uint64_t> offsets;
  uint64_t bytes = 0;
  for (const TensorSpec &output : model.signature.outputs) {
    offsets.push_back(bytes);
    bytes += alignTo(output.getBytes(), sizeof(uint64_t));
  }
  Value *start = nullptr;
  if (bytes <= maxStackOutputBytes) {
    start = b.CreateAlloca(
        ArrayType::get(b.getInt64Ty(), bytes / sizeof(uint64_t)));
  } else {
    const uint64_t end = alignTo(model.arenaBytes, sizeof(uint64_t));
    start = b.CreatePtrAdd(arena, ConstantInt::get(sizeType, end));
    model.arenaBytes = static_cast<int64_t>(end + bytes);
    Function *getter = module.getFunction(model.name + "_arena_bytes");
    getter->back().getTerminator()->setOperand(
        0, ConstantInt::get(getter->getReturnType(), model.arenaBytes));
  }
  return map_to_vector(offsets, [&](uint64_t offset) {
    return b.CreatePtrAdd(start, ConstantInt::get(sizeType, offset));
  });
}

/// A constant list would need relocating, and so be writable in a program.
Value *SelftestEmitter::emitList(ArrayRef<Value *> pointers) {
  Value *list = b.CreateAlloca(ArrayType::get(b.getPtrTy(), pointers.size()));
  for (auto [index, pointer] : enumerate(pointers))
    b.CreateStore(pointer, b.CreateConstGEP1_64(b.getPtrTy(), list, index));
  return list;
}

void SelftestEmitter::emit(Function &trace) {
  Function *checksum = emitChecksum();
  Function *observer = emitObserver(checksum);
  // Direct calls show in the call graph, from which the stack is found.
  trace.getArg(3)->replaceAllUsesWith(observer);
  trace.setLinkage(Function::InternalLinkage);

  Value *arena = begin(model.name + "_selftest", b.getInt32Ty(), b.getPtrTy(),
                       Function::ExternalLinkage)
                     ->getArg(0);
  SmallVector<Value *> inputs;
  for (const StoredInput &input : selftest.inputs)
    inputs.push_back(addConstant(
        module, "selftest_input",
        ConstantDataArray::get(b.getContext(), ArrayRef(input.bytes))));
  Value *sum = b.CreateAlloca(b.getInt32Ty());
  b.CreateStore(b.getInt32(Checksum().get()), sum);
  b.CreateCall(checksum, {sum, module.getNamedGlobal(model.name + "_weights"),
                          ConstantInt::get(sizeType, model.weights.size())});
  Value *inputList = emitList(inputs);
  Value *outputList = emitList(placeOutputs(arena));
  Value *status =
      b.CreateCall(&trace, {arena, inputList, outputList,
                            ConstantPointerNull::get(b.getPtrTy()), sum});
  Value *expected = b.CreateLoad(
      b.getInt32Ty(), addConstant(module, expectedName, b.getInt32(1)),
      /*isVolatile=*/true);
  Value *agrees = b.CreateICmpEQ(b.CreateLoad(b.getInt32Ty(), sum), expected);
  b.CreateRet(b.CreateSelect(b.CreateAnd(b.CreateIsNull(status), agrees),
                             b.getInt32(0), b.getInt32(selftestFailure)));
}

void codegen::emitSelftest(Function &trace, CompiledModel &model) {
  SelftestEmitter(*trace.getParent(), model).emit(trace);
}

Error codegen::sealSelftest(CompiledModel &model, Checksum expected) {
  auto file = object::ObjectFile::createObjectFile({model.object, "object"});
  if (!file)
    return file.takeError();
  for (const object::SectionRef &section : (*file)->sections()) {
    if (cantFail(section.getName()) !=
        ".rodata." + model.name + "_" + expectedName)
      continue;
    const size_t place =
        cantFail(section.getContents()).data() - model.object.data();
    support::endian::write32le(&model.object[place], expected.get());
    return Error::success();
  }
  return createStringError("the library has no selftest");
}

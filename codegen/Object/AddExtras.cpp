//===- AddExtras.cpp - Adds the optional entry points to a library --------===//

#include "codegen/Object/AddExtras.h"

#include "codegen/Object/EntryCloner.h"
#include "codegen/Object/Selftest.h"
#include "dialect/Posit/IR/PositOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/IR/Module.h"

using namespace pq;
using namespace pq::codegen;

static std::string nameConverter(size_t tensor) {
  return "convert_raw." + std::to_string(tensor);
}

static mlir::Value convertRaw(mlir::ImplicitLocOpBuilder &b, mlir::Value value,
                              const RawCoding &coding, bool isInput) {
  using namespace mlir;
  const Type posits = posit::PositType::get(b.getContext(), coding.format);
  const Type codes = b.getIntegerType(coding.format.width);
  const Type storage = b.getIntegerType(coding.format.storageWidth());
  auto scale = [&](Value real, float factor) {
    return b.createOrFold<arith::MulFOp>(
        real, arith::ConstantOp::create(b, b.getF32FloatAttr(factor)));
  };
  if (isInput) {
    if (codes != storage)
      value = arith::TruncIOp::create(b, codes, value);
    value = posit::ToFloatOp::create(
        b, b.getF32Type(), posit::BitcastOp::create(b, posits, value));
    return arith::BitcastOp::create(b, b.getI32Type(),
                                    scale(value, coding.scale));
  }
  value = scale(arith::BitcastOp::create(b, b.getF32Type(), value),
                1 / coding.scale);
  value = posit::FromFloatOp::create(b, posits, value, /*flush=*/false,
                                     /*rounding=*/nullptr);
  value = posit::BitcastOp::create(b, codes, value);
  return codes == storage ? value : arith::ExtSIOp::create(b, storage, value);
}

void codegen::addRawConverters(mlir::ModuleOp module,
                               const CompiledModel &model) {
  using namespace mlir;
  for (auto [tensor, coding] : llvm::enumerate(model.extras.raw)) {
    if (!coding)
      continue;
    auto b =
        ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
    const Type storage = b.getIntegerType(coding->format.storageWidth());
    const Type word = b.getI32Type();
    const bool isInput = tensor < model.signature.inputs.size();
    auto function =
        func::FuncOp::create(b, nameConverter(tensor),
                             isInput ? b.getFunctionType({storage, word}, word)
                                     : b.getFunctionType(word, storage));
    b.setInsertionPointToStart(function.addEntryBlock());
    func::ReturnOp::create(
        b, convertRaw(b, function.getArgument(0), *coding, isInput));
  }
}

using namespace llvm;

namespace {
class ExtrasEmitter {
public:
  ExtrasEmitter(Module &module, CompiledModel &model)
      : module(module), model(model), extras(model.extras),
        invoke(*module.getFunction(model.name + "_invoke")),
        cloner(model.signature.inputs.size()) {}

  void addRawEntry();
  Error addByteEntry();
  void addSelftest();

private:
  Conversion getConversion(const ByteCoding &coding);

  Module &module;
  CompiledModel &model;
  Extras &extras;
  Function &invoke;
  EntryCloner cloner;
  std::vector<std::pair<ByteCoding, Conversion>> lookups;
};
} // namespace

void ExtrasEmitter::addRawEntry() {
  if (extras.raw.empty())
    return;
  std::map<size_t, Conversion> conversions;
  for (auto [tensor, coding] : enumerate(extras.raw)) {
    if (!coding)
      continue;
    Function *converter = module.getFunction(nameConverter(tensor));
    converter->setLinkage(Function::InternalLinkage);
    if (cloner.canConvert(invoke, tensor))
      conversions[tensor] = {
          IntegerType::get(module.getContext(), coding->format.storageWidth()),
          converter};
    else
      coding.reset();
  }
  cloner.clone(invoke, model.name + "_invoke_raw", conversions);
}

/// A table needs no arithmetic, and so gives every target the same floats.
Conversion ExtrasEmitter::getConversion(const ByteCoding &coding) {
  for (const auto &[known, conversion] : lookups)
    if (known == coding)
      return conversion;
  std::vector<uint32_t> words;
  for (const ByteCoding::Table &table : coding.tables)
    append_range(words, map_range(table, bit_cast<uint32_t, float>));
  Constant *tables =
      addConstant(module, "byte_values",
                  ConstantDataArray::get(module.getContext(), words));

  IRBuilder<> b(module.getContext());
  Function *lookup = Function::Create(
      FunctionType::get(b.getInt32Ty(), {b.getInt8Ty(), b.getInt32Ty()}, false),
      Function::InternalLinkage, "convert_byte", module);
  b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", lookup));
  Value *channel = b.CreateURem(
      b.CreateUDiv(lookup->getArg(1), b.getInt32(coding.channelStride)),
      b.getInt32(coding.tables.size()));
  Value *place = b.CreateAdd(b.CreateShl(channel, CHAR_BIT),
                             b.CreateZExt(lookup->getArg(0), b.getInt32Ty()));
  b.CreateRet(
      b.CreateLoad(b.getInt32Ty(), b.CreateGEP(b.getInt32Ty(), tables, place)));
  return lookups.emplace_back(coding, Conversion{b.getInt8Ty(), lookup}).second;
}

Error ExtrasEmitter::addByteEntry() {
  if (extras.bytes.empty())
    return Error::success();
  std::map<size_t, Conversion> conversions;
  for (auto [input, coding] : enumerate(extras.bytes)) {
    if (!coding)
      continue;
    if (!cloner.canConvert(invoke, input))
      return createStringError("the kernels that read '" +
                               model.signature.inputs[input].name +
                               "' cannot take it as bytes");
    conversions[input] = getConversion(*coding);
  }
  cloner.clone(invoke, model.name + "_invoke_uint8", conversions);
  return Error::success();
}

void ExtrasEmitter::addSelftest() {
  if (!extras.selftest)
    return;
  std::map<size_t, Conversion> conversions;
  for (auto [input, stored] : enumerate(extras.selftest->inputs)) {
    if (stored.coding && cloner.canConvert(invoke, input))
      conversions[input] = getConversion(*stored.coding);
    else
      stored = {decode(stored)};
  }
  emitSelftest(*cloner.clone(*module.getFunction(model.name + "_trace"),
                             "selftest_trace", conversions),
               model);
}

Error codegen::addExtras(Module &module, CompiledModel &model) {
  ExtrasEmitter emitter(module, model);
  emitter.addRawEntry();
  if (Error error = emitter.addByteEntry())
    return error;
  emitter.addSelftest();
  return Error::success();
}

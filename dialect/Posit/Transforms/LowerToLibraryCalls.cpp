//===- LowerToLibraryCalls.cpp - Emits calls to the entry points ----------===//

#include "dialect/Posit/Transforms/LowerToLibraryCalls.h"

#include "posit/PackedFormat.h"
#include "posit/Quire.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace pq;
using namespace pq::posit;

VectorType LibraryCalls::getQuireType(MLIRContext *context,
                                      PositFormat format) {
  return VectorType::get(quireWords(format), IntegerType::get(context, 32));
}

static Type flatten(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector
             ? VectorType::get(vector.getNumElements(), vector.getElementType())
             : type;
}

static Value reshape(ImplicitLocOpBuilder &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  return vector::ShapeCastOp::create(b, cast<VectorType>(type), value);
}

Value LibraryCalls::getInteger(Type type, int64_t value) {
  return LLVM::ConstantOp::create(b, type, value);
}

Value LibraryCalls::getCount(VectorType type) {
  const unsigned sizeBits =
      DataLayout::closest(op).getTypeSizeInBits(b.getIndexType());
  return getInteger(b.getIntegerType(sizeBits), type.getNumElements());
}

Value LibraryCalls::allocate(Type type) {
  return LLVM::AllocaOp::create(b, b.getType<LLVM::LLVMPointerType>(), type,
                                getInteger(b.getI32Type(), 1));
}

Value LibraryCalls::spill(Value value) {
  const Value address = allocate(value.getType());
  LLVM::StoreOp::create(b, value, address);
  return address;
}

SymbolTable &LibraryCalls::getSymbols() {
  return symbols.getSymbolTable(SymbolTable::getNearestSymbolTable(op));
}

/// In the caller, slots at the top would be shared by a parallel loop's
/// threads, and slots anywhere else would pile up in a loop. LLVM inlines the
/// wrapper.
Value LibraryCalls::callWrapper(StringRef name, ArrayRef<PositFormat> formats,
                                ValueRange operands, Type resultType,
                                function_ref<Value(ValueRange)> emitBody) {
  SmallVector<Value> arguments;
  for (const Value operand : operands)
    arguments.push_back(reshape(b, operand, flatten(operand.getType())));
  std::string symbol = ("__posit_" + name).str();
  for (const PositFormat format : formats)
    symbol += "." + llvm::utohexstr(packFormat(format));
  if (auto vector = dyn_cast<VectorType>(operands.back().getType()))
    symbol += ".x" + std::to_string(vector.getNumElements());
  auto type = LLVM::LLVMFunctionType::get(
      flatten(resultType), llvm::to_vector(ValueRange(arguments).getTypes()));

  auto wrapper = getSymbols().lookup<LLVM::LLVMFuncOp>(symbol);
  if (!wrapper || wrapper.getFunctionType() != type) {
    const OpBuilder::InsertionGuard guard(b);
    b.clearInsertionPoint();
    wrapper =
        LLVM::LLVMFuncOp::create(b, symbol, type, LLVM::Linkage::Internal);
    getSymbols().insert(wrapper);
    b.setInsertionPointToStart(wrapper.addEntryBlock(b));
    const Value result = emitBody(wrapper.getArguments());
    if (!result)
      return {};
    LLVM::ReturnOp::create(b, result);
  }
  return reshape(b, LLVM::CallOp::create(b, wrapper, arguments).getResult(),
                 resultType);
}

static LLVM::LLVMFuncOp declare(StringRef name, LLVM::LLVMFunctionType type,
                                SymbolTable &table) {
  OpBuilder b(type.getContext());
  auto function =
      LLVM::LLVMFuncOp::create(b, table.getOp()->getLoc(), name, type);
  for (auto [index, parameter] : llvm::enumerate(type.getParams()))
    if (parameter.isInteger(8) || parameter.isInteger(16))
      function.setArgAttr(index, LLVM::LLVMDialect::getZExtAttrName(),
                          b.getUnitAttr());
  table.insert(function, table.getOp()->getRegion(0).front().begin());
  return function;
}

Operation *LibraryCalls::call(const Twine &name, ArrayRef<PositFormat> formats,
                              ValueRange operands, Type resultType) {
  SmallVector<Value> arguments;
  for (const PositFormat format : formats)
    arguments.push_back(getInteger(b.getI32Type(), packFormat(format)));
  llvm::append_range(arguments, operands);
  auto type = LLVM::LLVMFunctionType::get(
      resultType ? resultType : b.getType<LLVM::LLVMVoidType>(),
      llvm::to_vector(ValueRange(arguments).getTypes()));

  const std::string symbol =
      ("__posit_" + name + "_i" + Twine(formats[0].storageWidth())).str();
  SymbolTable &table = getSymbols();
  Operation *known = table.lookup(symbol);
  auto function =
      known ? dyn_cast<LLVM::LLVMFuncOp>(known) : declare(symbol, type, table);
  if (function && function.getFunctionType() == type)
    return LLVM::CallOp::create(b, function, arguments);
  op->emitOpError("needs @")
      << symbol << " to be an llvm.func of type " << type;
  return nullptr;
}

Value LibraryCalls::map(StringRef name, ArrayRef<PositFormat> formats,
                        ValueRange operands, Type resultType) {
  auto vector = dyn_cast<VectorType>(resultType);
  if (!vector) {
    Operation *result = call(name, formats, operands, resultType);
    return result ? result->getResult(0) : Value();
  }
  auto body = [&](ValueRange vectors) -> Value {
    SmallVector<Value> arguments;
    for (const Value operand : vectors)
      arguments.push_back(spill(operand));
    const Value out = allocate(flatten(vector));
    llvm::append_values(arguments, out, getCount(vector));
    if (!call(name + "_array", formats, arguments))
      return {};
    return LLVM::LoadOp::create(b, flatten(vector), out);
  };
  return callWrapper(name, formats, operands, resultType, body);
}

Value LibraryCalls::addProducts(PositFormat format, Value quire, Value lhs,
                                Value rhs) {
  auto body = [&](ValueRange in) -> Value {
    const Value words = spill(in[0]);
    auto vector = dyn_cast<VectorType>(lhs.getType());
    const Operation *done =
        vector ? call("quire_mul_add_array", format,
                      {words, spill(in[1]), spill(in[2]), getCount(vector)})
               : call("quire_mul_add", format, {words, in[1], in[2]});
    if (!done)
      return {};
    return LLVM::LoadOp::create(b, quire.getType(), words);
  };
  return callWrapper("quire_mul_add", format, {quire, lhs, rhs},
                     quire.getType(), body);
}

Value LibraryCalls::roundQuire(PositFormat format, Value quire) {
  const Type code = b.getIntegerType(format.storageWidth());
  return callWrapper("quire_round", format, quire, code, [&](ValueRange in) {
    return map("quire_round", format, spill(in[0]), code);
  });
}

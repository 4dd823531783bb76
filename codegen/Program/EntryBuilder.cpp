//===- EntryBuilder.cpp - Builds the functions of the C interface ---------===//

#include "codegen/Program/EntryBuilder.h"
#include "dialect/NN/IR/NNOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using program::DispatchOp;

static constexpr auto notFinite = static_cast<int64_t>(nn::Fault::NotFinite);

EntryBuilder::EntryBuilder(ModuleOp module, StringRef prefix,
                           const Target &target, LLVM::GlobalOp weights)
    : ImplicitLocOpBuilder(UnknownLoc::get(module.getContext()),
                           module.getContext()),
      module(module), target(target), weights(weights),
      pointerType(getType<LLVM::LLVMPointerType>()), intType(getI32Type()),
      prefix(prefix) {}

func::FuncOp EntryBuilder::beginEntry(StringRef suffix, TypeRange parameters,
                                      TypeRange results) {
  setInsertionPointToEnd(module.getBody());
  auto function = func::FuncOp::create(*this, (prefix + "_" + suffix).str(),
                                       getFunctionType(parameters, results));
  setInsertionPointToStart(function.addEntryBlock());
  return function;
}

func::FuncOp EntryBuilder::beginHelper(const Twine &name, TypeRange parameters,
                                       TypeRange results) {
  setInsertionPointToEnd(module.getBody());
  auto function = func::FuncOp::create(*this, name.str(),
                                       getFunctionType(parameters, results));
  program::makeInternal(function);
  setInsertionPointToStart(function.addEntryBlock());
  return function;
}

LLVM::LLVMFuncOp EntryBuilder::beginCallback(const Twine &name,
                                             ArrayRef<Type> parameters) {
  setInsertionPointToEnd(module.getBody());
  auto function = LLVM::LLVMFuncOp::create(
      *this, name.str(),
      LLVM::LLVMFunctionType::get(getType<LLVM::LLVMVoidType>(), parameters),
      LLVM::Linkage::Internal);
  setInsertionPointToStart(function.addEntryBlock(*this));
  return function;
}

void EntryBuilder::returnCall(func::FuncOp callee, ValueRange operands) {
  func::ReturnOp::create(
      *this, func::CallOp::create(*this, callee, operands).getResults());
}

void EntryBuilder::hide(func::FuncOp function) {
  const StringAttr name = getStringAttr(getSuffix(function) + ".body");
  (void)SymbolTable::replaceAllSymbolUses(function, name, module);
  function.setName(name);
  function.setNoInline(true);
  program::makeInternal(function);
}

void EntryBuilder::returnIf(Value condition, nn::Fault fault) {
  emitIf(condition, [&](Block *) {
    func::ReturnOp::create(*this,
                           constant(intType, llvm::to_underlying(fault)));
  });
}

void EntryBuilder::storeSizes(Value arena, ArrayRef<int64_t> sizes) {
  for (int64_t number : llvm::seq(std::ssize(sizes)))
    LLVM::StoreOp::create(*this, constant(getI64Type(), sizes[number]),
                          locateSize(arena, number));
}

void EntryBuilder::emitIf(Value condition,
                          function_ref<void(Block *next)> then) {
  Region *body = getInsertionBlock()->getParent();
  Block *taken = &body->emplaceBlock();
  Block *next = &body->emplaceBlock();
  LLVM::CondBrOp::create(*this, condition, taken, next);
  setInsertionPointToStart(taken);
  then(next);
  setInsertionPointToStart(next);
}

Value EntryBuilder::constant(Type type, int64_t value) {
  return LLVM::ConstantOp::create(*this, type, value);
}

Value EntryBuilder::differs(Value status, int64_t other) {
  return LLVM::ICmpOp::create(*this, LLVM::ICmpPredicate::ne, status,
                              constant(intType, other));
}

Value EntryBuilder::advance(Value pointer, Type element, int64_t count) {
  return LLVM::GEPOp::create(*this, pointerType, element, pointer,
                             constant(getI64Type(), count));
}

Value EntryBuilder::allocateWords(int64_t count) {
  return LLVM::AllocaOp::create(*this, pointerType, pointerType,
                                constant(getI64Type(), count));
}

Value EntryBuilder::locateWord(Value words, int64_t number) {
  return advance(words, pointerType, number);
}

Value EntryBuilder::loadWord(Type type, Value words, int64_t number) {
  return LLVM::LoadOp::create(*this, type, locateWord(words, number));
}

void EntryBuilder::storeWord(Value value, Value words, int64_t number) {
  LLVM::StoreOp::create(*this, value, locateWord(words, number));
}

Value EntryBuilder::locate(Value operand, const Frame &frame, Value part) {
  Type byte = getI8Type();
  if (auto address = operand.getDefiningOp<program::AddressOp>())
    return advance(LLVM::AddressOfOp::create(*this, weights), byte,
                   address.getOffset());
  if (operand.getDefiningOp<program::SizesOp>())
    return frame.arena;
  if (operand.getDefiningOp<program::PatchesOp>())
    return patchRecord;
  if (auto buffer = operand.getDefiningOp<program::BufferOp>())
    return advance(buffer.getLasting()
                       ? loadWord(pointerType,
                                  locateSize(frame.arena, nn::DecoderSizes), 0)
                       : frame.arena,
                   byte, *buffer.getOffset());
  if (auto scratch = operand.getDefiningOp<program::ScratchOp>()) {
    Value first = advance(frame.arena, byte, *scratch.getOffset());
    if (!part || !scratch.getStride())
      return first;
    return LLVM::GEPOp::create(
        *this, pointerType,
        LLVM::LLVMArrayType::get(byte, *scratch.getStride()), first, part);
  }
  auto argument = cast<BlockArgument>(operand);
  auto entry = cast<func::FuncOp>(argument.getOwner()->getParentOp());
  unsigned number = argument.getArgNumber();
  if (program::isOutput(argument))
    return loadWord(pointerType, frame.outputs,
                    number - program::countInputs(entry));
  if (auto samples = entry->getAttrOfType<ArrayAttr>(program::samplesAttrName))
    return LLVM::AddressOfOp::create(*this, pointerType,
                                     cast<FlatSymbolRefAttr>(samples[number]));
  return loadWord(pointerType, frame.inputs, number);
}

Value EntryBuilder::call(DispatchOp dispatch, const Frame &frame,
                         std::optional<ThreadPart> part) {
  if (dispatch.isThreaded() && !part)
    part = {constant(getI64Type(), 0), constant(getI64Type(), 1)};
  SmallVector<Value> operands;
  for (Value operand : dispatch.getOperands())
    operands.push_back(locate(operand, frame, part ? part->number : Value()));
  if (part)
    llvm::append_values(operands, part->number, part->count);
  return func::CallOp::create(*this, dispatch.getCallee(), intType, operands)
      .getResult(0);
}

static SmallVector<DispatchOp> listDispatches(program::PatchesOp patches) {
  return llvm::filter_to_vector(
      patches->getBlock()->getOps<DispatchOp>(),
      [&](DispatchOp dispatch) { return dispatch.getPatches() == patches; });
}

void EntryBuilder::callPatches(program::PatchesOp patches,
                               function_ref<void(DispatchOp)> call) {
  const DenseIntElementsAttr table = patches.getSchedule();
  if (!schedule)
    schedule = program::addGlobal(module, "schedule", table.getRawData(),
                                  sizeof(int16_t));
  const ArrayRef<int64_t> shape = table.getType().getShape();
  auto loop =
      scf::ForOp::create(*this, constant(intType, 0),
                         constant(intType, shape[0]), constant(intType, 1));
  InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  patchRecord = LLVM::GEPOp::create(
      *this, pointerType, LLVM::LLVMArrayType::get(getI16Type(), shape[1]),
      LLVM::AddressOfOp::create(*this, pointerType, schedule),
      loop.getInductionVar());
  static_assert(program::PatchKernel == 0);
  Value chosen = LLVM::LoadOp::create(*this, getI16Type(), patchRecord);
  for (auto [number, dispatch] : llvm::enumerate(listDispatches(patches))) {
    Value isChosen = LLVM::ICmpOp::create(
        *this, LLVM::ICmpPredicate::eq, chosen,
        constant(getI16Type(), static_cast<int64_t>(number)));
    auto branch = scf::IfOp::create(*this, isChosen, /*withElseRegion=*/false);
    InsertionGuard inner(*this);
    setInsertionPointToStart(branch.thenBlock());
    call(dispatch);
  }
}

Value EntryBuilder::callAll(func::FuncOp entry, const Frame &frame, Caller call,
                            function_ref<void(DispatchOp, int64_t)> observe) {
  auto *exit = new Block;
  Value result = exit->addArgument(intType, getLoc());
  Value pending = constant(intType, 0);
  for (auto [step, dispatch] : llvm::enumerate(entry.getOps<DispatchOp>())) {
    if (dispatch.getOnce() != isStarting)
      continue;
    // Patched kernels have no faults.
    if (Value patches = dispatch.getPatches()) {
      auto op = patches.getDefiningOp<program::PatchesOp>();
      if (dispatch == listDispatches(op).front())
        callPatches(op, [&](DispatchOp each) { call(each, 0); });
      auto buffer =
          dispatch.getDestination().getDefiningOp<program::BufferOp>();
      if (!buffer || !buffer.getPartial())
        observe(dispatch, static_cast<int64_t>(step));
      continue;
    }
    Value status = call(dispatch, static_cast<int64_t>(step));
    // A fault ends the call, but NaN does so only after the last kernel, so
    // that an observer sees them all.
    if (!dispatch.getFaults().empty()) {
      Value isFault = differs(status, 0);
      emitIf(LLVM::AndOp::create(*this, isFault, differs(status, notFinite)),
             [&](Block *) { LLVM::BrOp::create(*this, status, exit); });
      pending = LLVM::OrOp::create(*this, pending, status);
    }
    if (const std::optional<int64_t> size = nn::getFoundSize(dispatch))
      if (Value refuses = keepFoundSize(
              *this, nn::getSignature(entry), *size,
              locate(dispatch.getDestination(), frame), frame.arena))
        emitIf(refuses, [&](Block *) {
          const auto fault = llvm::to_underlying(nn::Fault::SizeOutOfRange);
          LLVM::BrOp::create(*this, constant(intType, fault), exit);
        });
    observe(dispatch, static_cast<int64_t>(step));
  }
  LLVM::BrOp::create(*this, pending, exit);
  getInsertionBlock()->getParent()->push_back(exit);
  setInsertionPointToStart(exit);
  return result;
}

/// A null one becomes a function that does nothing. A test at every step would
/// cost LLVM the square of their number.
Value EntryBuilder::chooseObserver(Value given) {
  if (!idleObserver) {
    InsertionGuard guard(*this);
    idleObserver =
        beginCallback("observe.nothing", {pointerType, intType, pointerType});
    LLVM::ReturnOp::create(*this, ValueRange());
  }
  Value isGiven =
      LLVM::ICmpOp::create(*this, LLVM::ICmpPredicate::ne, given,
                           LLVM::ZeroOp::create(*this, pointerType));
  return LLVM::SelectOp::create(*this, isGiven, given,
                                LLVM::AddressOfOp::create(*this, idleObserver));
}

void EntryBuilder::emitBody(func::FuncOp entry, const Frame &frame,
                            ValueRange trace, Caller call) {
  // First, since an input may lie in the arena.
  Value refuses = isStarting || !entry->hasAttr(nn::decoderAttrName)
                      ? searchInputs(*this, entry, frame)
                      : Value();
  Value observer = trace.empty() ? Value() : chooseObserver(trace.front());
  bool meetsNan = false;
  Value status =
      callAll(entry, frame, call, [&](DispatchOp dispatch, int64_t step) {
        meetsNan |= llvm::is_contained(dispatch.getFaults(), notFinite);
        if (observer)
          LLVM::CallOp::create(
              *this, idleObserver.getFunctionType(),
              ValueRange{observer, trace.back(), constant(intType, step),
                         locate(dispatch.getDestination(), frame)});
      });
  if (refuses)
    status = LLVM::SelectOp::create(*this, refuses,
                                    constant(intType, notFinite), status);
  if ((refuses || meetsNan) && !isStarting) {
    emitIf(differs(status, notFinite),
           [&](Block *) { func::ReturnOp::create(*this, status); });
    fillOutputsWithNan(*this, entry, frame);
  }
  func::ReturnOp::create(*this, status);
}

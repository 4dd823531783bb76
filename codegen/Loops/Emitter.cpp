//===- Emitter.cpp - Emits loops and memory accesses at symbolic indices --===//

#include "codegen/Loops/Emitter.h"
#include "codegen/Loops/Conversions.h"
#include "codegen/Loops/CostEstimate.h"
#include "codegen/Loops/Shuffles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

Emitter::Emitter(Location loc, Block &entry, const Target &target)
    : ImplicitLocOpBuilder(loc, &entry, entry.end()), entry(entry),
      target(target), memories(1) {}

Lanes Emitter::constant(Type elementType, Lanes::Operand number) {
  auto zero = arith::ConstantOp::create(*this, getZeroAttr(elementType));
  Lanes result = wrap(zero).like(number);
  zero.erase();
  return result;
}

Lanes Emitter::remember(const void *what, const Index &where,
                        function_ref<Lanes()> compute) {
  std::pair key(what, where.getKey());
  for (auto &memory : memories)
    if (auto found = memory.find(key); found != memory.end())
      return wrap(found->second);
  Lanes value = compute();
  memories.back()[key] = value;
  return value;
}

Lanes Emitter::materialize(const Atom &atom) {
  if (atom.kind == Atom::Kind::Variable)
    return wrap(atom.value);
  return remember(&atom, 0, [&] {
    if (atom.kind == Atom::Kind::LaneNumber) {
      SmallVector<APInt> numbers;
      for (int64_t lane : llvm::seq(atom.lanes))
        numbers.emplace_back(target.pointerBits, lane);
      return wrap(arith::ConstantOp::create(
          *this, DenseElementsAttr::get(
                     VectorType::get(atom.lanes, getOffsetType()), numbers)));
    }
    Lanes dividend = materialize(atom.dividend);
    // No vector unit divides 64-bit lanes, even by a constant.
    if (atom.lanes > 1 &&
        std::max(atom.dividend.max(), atom.divisor) <= INT32_MAX)
      dividend = dividend.to(getI32Type());
    return wrap(arith::DivUIOp::create(*this, dividend,
                                       dividend.like(atom.divisor)))
        .to(getOffsetType());
  });
}

Lanes Emitter::materialize(const Index &index) {
  // Atoms are in order of creation, so outer loops' terms are summed first and
  // can be hoisted. The constant comes last, to fold into an address.
  std::optional<Lanes> sum;
  for (Index::Term term : index.getTerms()) {
    Lanes product = materialize(*term.atom);
    if (term.coefficient != 1)
      product = product * term.coefficient;
    sum = sum ? *sum + product : product;
  }
  if (!sum)
    return constant(getOffsetType(), index.getConstant());
  return index.getConstant() == 0 ? *sum : *sum + index.getConstant();
}

static Type getStoredType(Buffer buffer) {
  return buffer.coding ? getCodeStorage(buffer.coding) : buffer.elementType;
}

Value Emitter::getAddress(Buffer buffer, Value offset) {
  return LLVM::GEPOp::create(*this, buffer.pointer.getType(),
                             getStoredType(buffer), buffer.pointer, offset);
}

Buffer Emitter::advance(Buffer buffer, const Index &distance) {
  const Index elements = resolve(buffer, distance);
  int64_t constantPart = elements.getConstant();
  if (!elements.isConstant())
    buffer.pointer = getAddress(buffer, materialize(elements - constantPart));
  if (constantPart != 0)
    buffer.pointer = getAddress(buffer, materialize(constantPart));
  return buffer;
}

/// One address for each lane, or the first alone if the lanes are contiguous.
SmallVector<Value> Emitter::getLaneAddresses(Buffer buffer,
                                             const Index &offset) {
  int64_t lanes = offset.getLanes();
  SmallVector<Value> addresses;
  if (std::optional<int64_t> stride = offset.getLaneStride()) {
    Buffer first = advance(buffer, offset - getLaneNumber(lanes) * *stride);
    for (int64_t lane = 0; lane < (*stride == 1 ? 1 : lanes); ++lane)
      addresses.push_back(advance(first, lane * *stride).pointer);
    return addresses;
  }
  Lanes offsets = materialize(offset);
  for (int64_t lane = 0; lane < lanes; ++lane)
    addresses.push_back(
        getAddress(buffer, vector::ExtractOp::create(*this, offsets, lane)));
  return addresses;
}

static unsigned getAlignment(Buffer buffer) {
  Type element = getElementTypeOrSelf(getStoredType(buffer));
  return llvm::PowerOf2Ceil(
      llvm::divideCeil(element.getIntOrFloatBitWidth(), 8));
}

Lanes Emitter::load(Buffer buffer, const Index &place) {
  const Index offset = resolve(buffer, place);
  if (std::optional<Lanes> picked = loadByShuffles(*this, buffer, offset))
    return *picked;
  int64_t lanes = offset.getLanes();
  Type type = buffer.elementType;
  if (lanes > 1)
    type = VectorType::get(lanes, type);
  SmallVector<Value> addresses = getLaneAddresses(buffer, offset);
  if (addresses.size() == 1)
    return wrap(
        LLVM::LoadOp::create(*this, type, addresses[0], getAlignment(buffer)));
  SmallVector<Value> elements;
  for (Value address : addresses)
    elements.push_back(LLVM::LoadOp::create(*this, buffer.elementType, address,
                                            getAlignment(buffer)));
  return wrap(vector::FromElementsOp::create(*this, type, elements));
}

void Emitter::store(Lanes value, Buffer buffer, const Index &place) {
  const Index offset = resolve(buffer, place);
  if (buffer.coding)
    value = encodeOutput(*this, buffer.coding, value);
  value = value.broadcast(offset.getLanes());
  SmallVector<Value> addresses = getLaneAddresses(buffer, offset);
  for (auto [lane, address] : llvm::enumerate(addresses)) {
    Value part = value;
    if (addresses.size() > 1)
      part = vector::ExtractOp::create(*this, part, static_cast<int64_t>(lane));
    LLVM::StoreOp::create(*this, part, address, getAlignment(buffer));
  }
}

Buffer Emitter::createVariable(Lanes initial) {
  Buffer variable{{}, initial.getType()};
  {
    InsertionGuard guard(*this);
    setInsertionPointToStart(&entry);
    variable.pointer =
        LLVM::AllocaOp::create(*this, getType<LLVM::LLVMPointerType>(),
                               variable.elementType, materialize(1));
  }
  write(variable, initial);
  return variable;
}

void Emitter::write(Buffer variable, Lanes value) {
  auto vector = dyn_cast<VectorType>(variable.elementType);
  store(vector ? value.broadcast(vector.getNumElements()) : value, variable, 0);
}

void Emitter::loop(const Index &count, function_ref<void(const Index &)> body) {
  if (count.min() == 1 && count.max() == 1)
    return body(0);
  loop(0, count, count.max(), body);
}

void Emitter::loop(const Index &begin, const Index &end, int64_t passes,
                   function_ref<void(const Index &)> body) {
  if (end.max() <= begin.min())
    return;
  Value first = materialize(begin);
  Value last = materialize(end);
  auto forOp = scf::ForOp::create(*this, first, last, Value(materialize(1)));
  if (!end.isConstant())
    forOp->setAttr(passesAttrName, getI64IntegerAttr(passes));
  InsertionGuard guard(*this);
  Scope scope(*this);
  setInsertionPointToStart(forOp.getBody());
  body(getVariable(forOp.getInductionVar(), end.max()));
}

void Emitter::loops(const Domain &counts,
                    function_ref<void(ArrayRef<Index>)> body) {
  nestLoops(*this, counts, body);
}

void Emitter::ifElse(Lanes condition, function_ref<void()> then,
                     function_ref<void()> otherwise) {
  auto ifOp =
      scf::IfOp::create(*this, Value(condition),
                        /*withElseRegion=*/static_cast<bool>(otherwise));
  for (auto [region, body] :
       llvm::zip(ifOp->getRegions(), std::array{then, otherwise})) {
    if (!body)
      continue;
    InsertionGuard guard(*this);
    Scope scope(*this);
    setInsertionPointToStart(&region.front());
    body();
  }
}

void Emitter::ifWithin(const Index &index, const Index &size,
                       function_ref<void()> then,
                       function_ref<void()> otherwise) {
  if (index.min() >= 0 && index.max() < size.min())
    return then();
  if (index.max() < 0 || index.min() >= size.max())
    return otherwise ? otherwise() : void();
  Lanes position = materialize(index);
  ifElse(wrap(arith::CmpIOp::create(*this, arith::CmpIPredicate::ult, position,
                                    materialize(size))),
         then, otherwise);
}

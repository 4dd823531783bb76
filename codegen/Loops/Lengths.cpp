//===- Lengths.cpp - Indices that depend on the sizes of a call -----------===//
//
// Kernels count offsets as if every size were at its bound, so that strides are
// constants and views cancel. Only the lengths of loops, and the addresses of
// loads and stores, use the actual sizes.
//
//===----------------------------------------------------------------------===//

#include "codegen/Loops/Emitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

Lanes Emitter::materializeExtent(const Extent &extent) {
  using Kind = Extent::Factor::Kind;
  auto compute = [&](const Extent::Factor &factor) {
    if (factor.kind == Kind::Size)
      return load({locateSizes(), getI64Type()}, factor.number)
          .to(getOffsetType());
    Lanes left = materializeExtent(factor.left);
    if (factor.kind == Kind::Minimum)
      return left.min(materializeExtent(factor.right));
    // Counted from the least quotient, the dividend is not negative.
    Lanes raised = left - (factor.min * factor.number);
    return wrap(arith::DivUIOp::create(*this, raised,
                                       raised.like(factor.number))) +
           factor.min;
  };
  Lanes sum = constant(getOffsetType(), extent.getConstant());
  for (const Extent::Term &term : extent.getTerms()) {
    Lanes product = constant(getOffsetType(), term.coefficient);
    for (const auto &factor : term.factors)
      product = product * compute(*factor);
    sum = sum + product;
  }
  return sum;
}

Index Emitter::getLength(const Extent &extent) {
  if (extent.isFixed())
    return extent.getConstant();
  // A constant factor stays visible, since vectors may divide it.
  int64_t common = extent.getConstant();
  for (const Extent::Term &term : extent.getTerms())
    common = std::gcd(common, term.coefficient);
  if (common > 1)
    return getLength(extent.floorDiv(common)) * common;

  auto [place, isNew] = lengths.try_emplace(extent.str());
  if (isNew) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(&entry);
    place->second = getVariable(materializeExtent(extent), extent.max() + 1);
  }
  return place->second;
}

Domain Emitter::getDomain(ArrayRef<Extent> extents) {
  Domain domain;
  for (const Extent &extent : extents)
    domain.push_back(getLength(extent));
  return domain;
}

Domain Emitter::getDomain(Value tensor) {
  return nn::hasFixedShape(tensor) ? Domain(nn::getShape(tensor))
                                   : getDomain(nn::getExtents(tensor));
}

Index Emitter::multiply(const Index &left, const Index &right) {
  if (left.isConstant())
    return right * left.getConstant();
  if (right.isConstant())
    return left * right.getConstant();
  Lanes first = materialize(left);
  return getVariable(first * materialize(right),
                     (left.max() * right.max()) + 1);
}

Index Emitter::clamp(const Index &index, const Index &low, const Index &high) {
  if (index.min() >= low.max() && index.max() <= high.min())
    return index;
  if (index.max() <= low.min() || index.min() >= high.max())
    return index.max() <= low.min() ? low : high;
  Lanes value = materialize(index);
  if (index.min() < low.max())
    value = value.max(materialize(low));
  return getVariable(value.min(materialize(high)),
                     std::min(std::max(index.max(), low.max()), high.max()) +
                         1);
}

/// The axes from one that varies up to the next make a row, of which only the
/// start is in memory.
static Index densifyRows(Emitter &emitter, const Index &offset,
                         ArrayRef<Extent> rows) {
  if (llvm::all_of(rows.drop_back(),
                   [](const Extent &outer) { return outer.max() == 1; }))
    return offset;
  const int64_t room = rows.back().max();
  const Index row = emitter.floorDiv(offset, room);
  // A constant factor stays visible, as it does in the length.
  const Index length = emitter.getLength(rows.back());
  const Index::Term term = length.getTerms().front();
  return emitter.multiply(densifyRows(emitter, row, rows.drop_back()),
                          Index({term.atom, 1})) *
             term.coefficient +
         (offset - row * room).within(room);
}

Index Emitter::densify(const Index &offset, ArrayRef<Extent> extents) {
  return densifyRows(*this, offset, mergeFixedAxes(extents));
}

Index Emitter::resolve(Buffer &buffer, const Index &offset) {
  const nn::ExtentsAttr extents = std::exchange(buffer.extents, nullptr);
  return extents ? densify(offset, extents.getExtents()) : offset;
}

Indices Emitter::delinearizeDense(const Index &offset,
                                  ArrayRef<Extent> extents) {
  Indices at(extents.size());
  Index rest = offset;
  for (size_t axis = extents.size(); axis-- > 0;) {
    const int64_t room = extents[axis].max();
    if (multiplyAll(extents.take_front(axis)) == 1) {
      at[axis] = rest.within(room);
      break;
    }
    if (extents[axis].isFixed()) {
      const Index outer = floorDiv(rest, room);
      at[axis] = (rest - outer * room).within(room);
      rest = outer;
      continue;
    }
    Lanes whole = materialize(rest);
    Lanes length =
        materialize(getLength(extents[axis])).max(1).broadcast(whole.size());
    Lanes outer = wrap(arith::DivUIOp::create(*this, whole, length));
    at[axis] = getVariable(whole - outer * length, room);
    rest = getVariable(outer,
                       llvm::product_of(getBounds(extents.take_front(axis))));
  }
  return at;
}

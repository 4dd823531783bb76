//===- Verifiers.cpp - Shape and type rules of the nn ops -----------------===//

#include "dialect/NN/IR/NNOps.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace pq;
using namespace pq::nn;

static LogicalResult verifyAxis(Operation *op, int64_t axis) {
  int64_t rank = getTensorType(op->getResult(0)).getRank();
  if (axis < 0 || axis >= rank)
    return op->emitOpError("has no axis ") << axis << " at rank " << rank;
  return success();
}

static LogicalResult verifyResultShape(Operation *op,
                                       ArrayRef<Extent> expected) {
  Value result = op->getResult(0);
  if (result.getType() != withExtents(result, expected))
    return op->emitOpError("expects a result of shape [")
           << formatExtents(expected) << "]";
  return success();
}

static LogicalResult verifyBroadcast(Operation *op, ArrayRef<Extent> from,
                                     ArrayRef<Extent> to) {
  auto stretches = [](const Extent &size, const Extent &full) {
    return size == full || size == 1;
  };
  if (!llvm::all_of_zip(from, to, stretches))
    return op->emitOpError("cannot broadcast [")
           << formatExtents(from) << "] to [" << formatExtents(to) << "]";
  return success();
}

static LogicalResult verifyBody(Operation *op, TypeRange arguments,
                                Type result) {
  Block &body = op->getRegion(0).front();
  if (!llvm::equal(body.getArgumentTypes(), arguments))
    return op->emitOpError("expects a body that takes (") << arguments << ")";
  auto yield = body.empty() ? YieldOp() : dyn_cast<YieldOp>(body.back());
  if (!yield || yield->getNumOperands() != 1 ||
      yield.getValue().getType() != result)
    return op->emitOpError("expects a body that yields ") << result;
  return success();
}

static LogicalResult verifyBias(Operation *op, Value bias) {
  const Extent &channels = getExtents(op->getResult(0)).back();
  if (bias && getExtents(bias) != ArrayRef(channels))
    return op->emitOpError("expects a bias of shape [")
           << channels.str() << "]";
  return success();
}

template <typename WindowOp>
static LogicalResult verifyWindow(WindowOp op, ArrayRef<int64_t> window) {
  ArrayRef<Extent> input = getExtents(op.getInput());
  ArrayRef<Extent> result = getExtents(op);
  if (input.size() < 3 || result.size() != input.size() ||
      result[0] != input[0])
    return op.emitOpError("expects (batch, spatial axes..., channels) for "
                          "both input and result");
  size_t axes = input.size() - 2;
  auto isPositive = [](int64_t value) { return value > 0; };
  for (ArrayRef<int64_t> list : {window, op.getStrides(), op.getDilations()})
    if (list.size() != axes || !llvm::all_of(list, isPositive))
      return op.emitOpError("expects ")
             << axes << " positive window sizes, strides and dilations";
  if (op.getPads().size() != axes)
    return op.emitOpError("expects ") << axes << " pads";
  return success();
}

LogicalResult IotaOp::verify() {
  if (!getType().getElementType().isSignlessInteger())
    return emitOpError("expects an integer result");
  return verifyAxis(*this, getAxis());
}

LogicalResult SizesOp::verify() {
  if (!getType().getElementType().isSignlessInteger() ||
      !hasFixedShape(*this) ||
      std::ssize(getValues().getExtents()) != getType().getNumElements())
    return emitOpError("expects a value for each integer of a fixed shape");
  return success();
}

LogicalResult FindOp::verify() {
  if (getType().getRank() != 0 || !getType().getElementType().isInteger(64))
    return emitOpError("expects one i64");
  return success();
}

LogicalResult ReshapeOp::verify() {
  if (!haveSamePositions(getInput(), getResult()))
    return emitOpError("changes the number of elements");
  return success();
}

LogicalResult RegroupOp::verify() {
  if ((multiplyAll(getExtents(getInput())) - multiplyAll(getExtents(*this)))
          .isFixed() &&
      multiplyAll(getExtents(getInput())) != multiplyAll(getExtents(*this)))
    return emitOpError("changes the number of elements");
  return success();
}

/// Checks that the result has the input's extents, but along `axis`.
static LogicalResult verifyOtherAxes(Operation *op, int64_t axis) {
  Extents expected(getExtents(op->getOperand(0)));
  if (failed(verifyAxis(op, axis)))
    return failure();
  if (axis < std::ssize(expected))
    expected[axis] = getExtents(op->getResult(0))[axis];
  return verifyResultShape(op, expected);
}

LogicalResult MovingSliceOp::verify() {
  if (getStart().getExtents().size() != 1)
    return emitOpError("expects one start");
  return verifyOtherAxes(*this, getAxis());
}

LogicalResult AppendOp::verify() { return verifyOtherAxes(*this, 0); }

LogicalResult TransposeOp::verify() {
  ArrayRef<Extent> input = getExtents(getInput());
  if (getPermutation().size() != input.size() ||
      !isPermutationVector(getPermutation()))
    return emitOpError("expects a permutation of ") << input.size() << " axes";
  return verifyResultShape(*this, applyPermutation(input, getPermutation()));
}

LogicalResult SliceOp::verify() {
  ArrayRef<int64_t> input = getShape(getInput());
  ArrayRef<int64_t> result = getShape(getResult());
  if (!llvm::all_equal(
          {input.size(), result.size(), getStarts().size(), getSteps().size()}))
    return emitOpError("expects a start, a step and a size for each axis");
  if (getType().getNumElements() == 0)
    return success();
  for (auto [axis, size] : llvm::enumerate(input)) {
    int64_t first = getStarts()[axis];
    int64_t last =
        first + ((std::max<int64_t>(getExtents(*this)[axis].min(), 1) - 1) *
                 getSteps()[axis]);
    if (std::min(first, last) < 0 || std::max(first, last) >= size)
      return emitOpError("reads outside axis ") << axis;
  }
  return success();
}

LogicalResult ConcatOp::verify() {
  if (failed(verifyAxis(*this, getAxis())))
    return failure();
  Extents joined(getExtents(getResult()));
  Extent total;
  for (Value input : getInputs()) {
    ArrayRef<Extent> part = getExtents(input);
    if (part.size() == joined.size())
      joined[getAxis()] = part[getAxis()];
    if (part != ArrayRef<Extent>(joined))
      return emitOpError("expects inputs that differ only along the axis");
    total = total + part[getAxis()];
  }
  joined[getAxis()] = total;
  return verifyResultShape(*this, joined);
}

LogicalResult GatherOp::verify() {
  ArrayRef<Extent> result = getExtents(getResult());
  if (failed(verifyAxis(*this, getAxis())) ||
      failed(verifyBroadcast(*this, getExtents(getIndices()), result)))
    return failure();
  Extents input(getExtents(getInput()));
  if (input.size() == result.size())
    input[getAxis()] = 1;
  return verifyBroadcast(*this, input, result);
}

LogicalResult MapOp::verify() {
  SmallVector<Type> elements;
  for (Value input : getInputs()) {
    if (failed(
            verifyBroadcast(*this, getExtents(input), getExtents(getResult()))))
      return failure();
    elements.push_back(getElementTypeOrSelf(input));
  }
  return verifyBody(*this, elements, getType().getElementType());
}

LogicalResult ReduceOp::verify() {
  Extents reduced(getExtents(getInput()));
  int64_t previous = -1;
  for (int64_t axis : getAxes()) {
    if (axis <= previous || axis >= std::ssize(reduced))
      return emitOpError("expects ascending axes of its input");
    reduced[axis] = 1;
    previous = axis;
  }
  return verifyResultShape(*this, reduced);
}

LogicalResult PoolOp::verify() {
  if (failed(verifyWindow(*this, getWindow())))
    return failure();
  if (getShape(getInput()).back() != getShape(getResult()).back())
    return emitOpError("changes the number of channels");
  return success();
}

LogicalResult ConvOp::verify() {
  ArrayRef<int64_t> filter = getShape(getFilter());
  if (filter.size() < 3)
    return emitOpError("expects a filter of rank 3 or more");
  if (failed(verifyWindow(*this, filter.drop_front(2))))
    return failure();
  auto groups = static_cast<int64_t>(getGroups());
  if (groups < 1 || filter[1] * groups != getShape(getInput()).back() ||
      filter[0] % groups != 0 || filter[0] != getShape(getResult()).back())
    return emitOpError("has channels that do not fit its filter and groups");
  return verifyBias(*this, getBias());
}

LogicalResult MatMulOp::verify() {
  ArrayRef<Extent> lhs = getExtents(getLhs());
  Extents rhs(getExtents(getRhs()));
  ArrayRef<Extent> result = getExtents(getResult());
  size_t rank = result.size();
  if (rank < 2 || lhs.size() != rank || (rhs.size() != rank && rhs.size() != 2))
    return emitOpError("expects matrices, or batches of the result's rank");
  rhs.insert(rhs.begin(), rank - rhs.size(), 1);
  if (getTransposed())
    std::swap(rhs[rank - 2], rhs[rank - 1]);
  if (lhs[rank - 1] != rhs[rank - 2] || lhs[rank - 2] != result[rank - 2] ||
      rhs[rank - 1] != result[rank - 1])
    return emitOpError("expects (M, K) times (K, N) to give (M, N)");
  for (ArrayRef<Extent> side : {lhs, ArrayRef<Extent>(rhs)})
    if (failed(verifyBroadcast(*this, side.drop_back(2), result.drop_back(2))))
      return failure();
  return verifyBias(*this, getBias());
}

LogicalResult SoftmaxOp::verify() { return verifyAxis(*this, getAxis()); }

LogicalResult ScanOp::verify() { return verifyAxis(*this, getAxis()); }

LogicalResult TopKOp::verify() {
  if (failed(verifyAxis(*this, getAxis())))
    return failure();
  if (!getType().getElementType().isSignlessInteger(64))
    return emitOpError("expects an i64 result");
  Extents expected(getExtents(getInput()));
  if (std::ssize(expected) == getType().getRank())
    expected[getAxis()] =
        expected[getAxis()].isFixed()
            ? minimum(expected[getAxis()], getExtents(*this)[getAxis()])
            : getExtents(*this)[getAxis()];
  return verifyResultShape(*this, expected);
}

LogicalResult SuppressOp::verify() {
  ArrayRef<Extent> keys = getExtents(getKeys());
  if (keys.size() != 3 || !getElementTypeOrSelf(getKeys()).isInteger(32) ||
      Extents(getExtents(getBoxes())) != Extents{keys[0], keys[2], 4} ||
      getOverlap().getType().getRank() != 0)
    return emitOpError("expects boxes, an i32 for each in each class, and a "
                       "scalar");
  if (getType().getRank() != 3 || !getType().getElementType().isInteger(32))
    return emitOpError("expects a row of i32 for each class");
  return verifyResultShape(*this, {keys[0], keys[1], getExtents(*this)[2]});
}

LogicalResult ScatterOp::verify() {
  ArrayRef<int64_t> updates = getShape(getUpdates());
  if (failed(verifyAxis(*this, getAxis())) ||
      failed(verifyBroadcast(*this, getExtents(getIndices()),
                             getExtents(getUpdates()))))
    return failure();
  Shape room(getShape(getInput()));
  bool hasPlace = room[getAxis()] != 0;
  room[getAxis()] = hasPlace ? INT64_MAX : 0;
  if (!llvm::all_of_zip(updates, room, std::less_equal<>()))
    return emitOpError("has updates that do not fit its input");
  return success();
}

LogicalResult RecurOp::verify() {
  RankedTensorType sequence = getSequence().getType();
  RankedTensorType state = getInitial().getType();
  if (sequence.getRank() == 0 ||
      state.getElementType() != getType().getElementType())
    return emitOpError("expects a sequence, and a state of the result's type");
  Extents stacked = {getExtents(sequence).front()};
  llvm::append_range(stacked, getExtents(state));
  if (failed(verifyResultShape(*this, stacked)))
    return failure();
  return verifyBody(
      *this,
      {withExtents(getSequence(), getExtents(sequence).drop_front()), state},
      state);
}

LogicalResult KernelOp::verify() {
  if (appends() && getBody()->mightHaveTerminator() &&
      getType().getRank() > 0) {
    Extents added(getExtents(getResult()));
    llvm::copy(getExtents(getStoredValue()).take_front(), added.begin());
    return verifyBody(*this, getInputs().getTypes(), withExtents(*this, added));
  }
  return verifyBody(*this, getInputs().getTypes(), getType());
}

//===- Evaluate.cpp - Computes the nn ops whose result is known -----------===//

#include "importer/Fold/Evaluate.h"
#include "importer/Fold/Elements.h"
#include "importer/Tensor.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using llvm::Error;
using llvm::Expected;
using nn::Combiner;
using nn::ConstantData;
using nn::getShape;

/// Reductions and products of more steps are left to the compiled kernels.
static constexpr int64_t maxSteps = int64_t{1} << 26;

static Cell getIdentity(Combiner combiner, Type type) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  bool isReal = isa<FloatType>(type);
  unsigned width = type.getIntOrFloatBitWidth();
  auto choose = [&](double real, int64_t integer) {
    return isReal ? Cell{.real = real} : Cell{.integer = integer};
  };
  switch (combiner) {
  case Combiner::Product:
    return choose(1, 1);
  case Combiner::Max:
    return choose(-infinity, llvm::minIntN(width));
  case Combiner::Min:
    return choose(infinity, llvm::maxIntN(width));
  case Combiner::UnsignedMin:
    return {.integer = -1};
  default:
    return choose(0, 0);
  }
}

static double combineReals(Combiner combiner, double x, double y) {
  if (combiner == Combiner::Sum || std::isnan(x) || std::isnan(y))
    return x + y;
  if (combiner == Combiner::Product)
    return x * y;
  return combiner == Combiner::Max ? std::max(x, y) : std::min(x, y);
}

static int64_t combineIntegers(Combiner combiner, int64_t x, int64_t y) {
  auto left = static_cast<uint64_t>(x);
  auto right = static_cast<uint64_t>(y);
  switch (combiner) {
  case Combiner::Sum:
    return static_cast<int64_t>(left + right);
  case Combiner::Product:
    return static_cast<int64_t>(left * right);
  case Combiner::Max:
    return std::max(x, y);
  case Combiner::Min:
    return std::min(x, y);
  case Combiner::UnsignedMax:
    return left > right ? x : y;
  case Combiner::UnsignedMin:
    return left < right ? x : y;
  }
  llvm_unreachable("unknown combiner");
}

static Cell combine(Combiner combiner, Type type, Cell x, Cell y) {
  if (isa<FloatType>(type))
    return {.real = combineReals(combiner, x.real, y.real)};
  return {.integer = combineIntegers(combiner, x.integer, y.integer)};
}

static std::vector<Cell> loadAll(const ConstantData &data) {
  std::vector<Cell> cells(data.size());
  StridedWalk walk(data.size(), 1);
  forEachBatch(data.size(), [&](int64_t first, int64_t size) {
    loadCells(data, walk.next(size), &cells[first]);
  });
  return cells;
}

namespace {

/// Writes the elements of one op's result. With `count` 1 it writes only the
/// first, which is all that a splat needs.
struct Evaluator {
  ArrayRef<ConstantData> operands;
  RankedTensorType type;
  int64_t count;
  char *result;

  char *getAddress(int64_t index) const {
    return result + (index * nn::getElementBytes(type.getElementType()));
  }

  void store(int64_t first, ArrayRef<Cell> cells) const {
    storeCells(cells, type.getElementType(), getAddress(first));
  }

  StridedWalk walkBroadcast(Value tensor) const {
    return {type.getShape(), getBroadcastStrides(getShape(tensor))};
  }

  void copy(StridedWalk walk) const {
    forEachBatch(count, [&](int64_t first, int64_t size) {
      copyElements(operands[0], walk.next(size), getAddress(first));
    });
  }

  void run(nn::TransposeOp op) const {
    Shape strides = getBroadcastStrides(getShape(op.getInput()));
    copy({type.getShape(), applyPermutation(strides, op.getPermutation())});
  }

  void run(nn::SliceOp op) const {
    Shape strides = getBroadcastStrides(getShape(op.getInput()));
    copy({type.getShape(), computeElementwiseMul(strides, op.getSteps()),
          linearize(op.getStarts(), strides)});
  }

  void run(nn::ConcatOp op) const {
    int64_t rows =
        ShapedType::getNumElements(type.getShape().take_front(op.getAxis()));
    SmallVector<StridedWalk> walks;
    for (const ConstantData &part : operands)
      walks.emplace_back(part.size(), 1);
    int64_t written = 0;
    for (int64_t row = 0; row < rows; ++row)
      for (size_t part = 0; part < operands.size(); ++part)
        forEachBatch(operands[part].size() / rows, [&](int64_t, int64_t size) {
          copyElements(operands[part], walks[part].next(size),
                       getAddress(written));
          written += size;
        });
  }

  void run(nn::GatherOp op) const {
    int64_t length = getShape(op.getInput())[op.getAxis()];
    Shape strides = getBroadcastStrides(getShape(op.getInput()));
    int64_t stride = std::exchange(strides[op.getAxis()], 0);
    StridedWalk inputs(type.getShape(), strides);
    StridedWalk indices = walkBroadcast(op.getIndices());
    for (int64_t first = 0; first < count; first += batchSize) {
      int64_t size = std::min(batchSize, count - first);
      MutableArrayRef<int64_t> offsets = inputs.next(size);
      for (auto [offset, at] : llvm::zip(offsets, indices.next(size))) {
        int64_t index = operands[1].getInteger(at);
        offset += (index < 0 ? index + length : index) * stride;
      }
      copyElements(operands[0], offsets, getAddress(first));
    }
  }

  void run(nn::IotaOp op) const {
    Shape strides(type.getRank());
    strides[op.getAxis()] = 1;
    StridedWalk walk(type.getShape(), strides);
    forEachBatch(count, [&](int64_t first, int64_t size) {
      store(first, llvm::map_to_vector(walk.next(size), [](int64_t position) {
              return Cell{.integer = position};
            }));
    });
  }

  Error run(nn::MapOp op) const {
    nn::BodyInterpreter body(*op.getBody(), std::min(count, batchSize));
    SmallVector<StridedWalk> walks;
    for (Value input : op.getInputs())
      walks.push_back(walkBroadcast(input));
    for (int64_t first = 0; first < count; first += batchSize) {
      int64_t size = std::min(batchSize, count - first);
      for (auto [index, walk] : llvm::enumerate(walks))
        loadCells(operands[index], walk.next(size), body.getArgument(index));
      Expected<ArrayRef<Cell>> cells = body.run(size);
      if (!cells)
        return cells.takeError();
      store(first, *cells);
    }
    return Error::success();
  }

  void run(nn::ReduceOp op) const {
    Combiner combiner = op.getCombiner();
    std::vector<Cell> totals(count,
                             getIdentity(combiner, type.getElementType()));
    StridedWalk inputs(operands[0].size(), 1);
    StridedWalk outputs(getShape(op.getInput()),
                        getBroadcastStrides(type.getShape()));
    std::vector<Cell> cells(batchSize);
    forEachBatch(operands[0].size(), [&](int64_t, int64_t size) {
      loadCells(operands[0], inputs.next(size), cells.data());
      for (auto [offset, cell] : llvm::zip(outputs.next(size), cells))
        totals[offset] =
            combine(combiner, type.getElementType(), totals[offset], cell);
    });
    store(0, totals);
  }

  /// The distance between neighbours along an axis of the result.
  int64_t getStride(size_t axis) const {
    return ShapedType::getNumElements(type.getShape().drop_front(axis + 1));
  }

  void run(nn::ScanOp op) const {
    int64_t stride = getStride(op.getAxis());
    int64_t length = type.getShape()[op.getAxis()];
    std::vector<Cell> cells = loadAll(operands[0]);
    for (int64_t i : llvm::seq(count))
      if (i / stride % length != 0)
        cells[i] = combine(op.getCombiner(), type.getElementType(),
                           cells[i - stride], cells[i]);
    store(0, cells);
  }

  void run(nn::TopKOp op) const {
    int64_t stride = getStride(op.getAxis());
    int64_t wanted = type.getShape()[op.getAxis()];
    int64_t length = getShape(op.getInput())[op.getAxis()];
    for (int64_t row : llvm::seq(count / wanted)) {
      auto locate = [&](int64_t position, int64_t size) {
        return (((row / stride * size) + position) * stride) + (row % stride);
      };
      Shape order = llvm::to_vector(llvm::seq(length));
      llvm::sort(order, [&](int64_t x, int64_t y) {
        return std::pair(operands[0].getInteger(locate(x, length)), y) >
               std::pair(operands[0].getInteger(locate(y, length)), x);
      });
      for (int64_t place : llvm::seq(wanted))
        store(locate(place, wanted), Cell{.integer = order[place]});
    }
  }

  void run(nn::ScatterOp op) const {
    int64_t length = type.getShape()[op.getAxis()];
    Shape strides = getBroadcastStrides(type.getShape());
    int64_t stride = std::exchange(strides[op.getAxis()], 0);
    StridedWalk targets(getShape(op.getUpdates()), strides);
    StridedWalk indices(getShape(op.getUpdates()),
                        getBroadcastStrides(getShape(op.getIndices())));
    std::optional<Combiner> combiner = op.getCombiner();
    std::vector<Cell> cells = loadAll(operands[1]);
    for (Cell update : loadAll(operands[0])) {
      int64_t index = operands[2].getInteger(indices.next(1).front());
      Cell &cell =
          cells[targets.next(1).front() + ((index + length) % length * stride)];
      cell = combiner ? combine(*combiner, type.getElementType(), cell, update)
                      : update;
    }
    store(0, cells);
  }

  void run(nn::MatMulOp op) const {
    size_t rank = type.getRank();
    Shape lhs = getBroadcastStrides(getShape(op.getLhs()));
    Shape rhs = getBroadcastStrides(getShape(op.getRhs()));
    rhs.insert(rhs.begin(), rank - rhs.size(), 0);
    if (op.getTransposed())
      std::swap(rhs[rank - 2], rhs[rank - 1]);
    int64_t lhsStep = std::exchange(lhs[rank - 1], 0);
    int64_t rhsStep = std::exchange(rhs[rank - 2], 0);
    int64_t depth = getShape(op.getLhs()).back();
    int64_t width = type.getShape().back();

    StridedWalk rows(type.getShape(), lhs);
    StridedWalk columns(type.getShape(), rhs);
    for (int64_t index = 0; index < count; ++index) {
      int64_t row = rows.next(1).front();
      int64_t column = columns.next(1).front();
      double sum = op.getBias() ? operands[2].get<float>(index % width) : 0;
      for (int64_t k = 0; k < depth; ++k)
        sum += double{operands[0].get<float>(row + (k * lhsStep))} *
               operands[1].get<float>(column + (k * rhsStep));
      store(index, Cell{.real = sum});
    }
  }
};

} // namespace

static ElementsAttr createSplat(RankedTensorType type, Cell value) {
  alignas(Cell) std::array<char, sizeof(Cell)> bytes{};
  storeCells(value, type.getElementType(), bytes.data());
  return DenseElementsAttr::getFromRawBuffer(
      type,
      ArrayRef(bytes).take_front(nn::getElementBytes(type.getElementType())));
}

/// The result of an op that reads no element, whatever its operands hold.
static ElementsAttr evaluateEmpty(Operation *op, RankedTensorType type) {
  auto isEmpty = [](Value tensor) {
    return llvm::is_contained(getShape(tensor), 0);
  };
  if (!nn::hasFixedShape(op->getResult(0)))
    return {};
  if (isEmpty(op->getResult(0)))
    return DenseElementsAttr::get(type, ArrayRef<Attribute>());
  if (auto reduce = dyn_cast<nn::ReduceOp>(op);
      reduce && isEmpty(reduce.getInput()))
    return createSplat(
        type, getIdentity(reduce.getCombiner(), type.getElementType()));
  if (auto matmul = dyn_cast<nn::MatMulOp>(op);
      matmul && isEmpty(matmul.getLhs()) && !matmul.getBias())
    return createSplat(type, {.real = 0});
  return {};
}

static ElementsAttr reshapeElements(ElementsAttr value, RankedTensorType type) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value))
    return DenseResourceElementsAttr::get(type, resource.getRawHandle());
  return cast<DenseElementsAttr>(value).reshape(type);
}

static bool isWorthEvaluating(Operation *op, ArrayRef<ConstantData> operands) {
  if (auto matmul = dyn_cast<nn::MatMulOp>(op))
    return getShape(matmul.getLhs()).back() <=
           maxSteps / matmul.getType().getNumElements();
  if (isa<nn::ScanOp, nn::TopKOp, nn::ScatterOp>(op))
    return llvm::all_of(operands, [](const ConstantData &operand) {
      return operand.size() <= maxSteps;
    });
  if (isa<nn::ReduceOp>(op))
    return !operands[0].isSplat() || operands[0].size() <= maxSteps;
  return nn::isView(op) || isa<nn::MapOp, nn::IotaOp>(op);
}

static bool givesSplat(Operation *op, ArrayRef<ConstantData> operands) {
  return isa<nn::TransposeOp, nn::SliceOp, nn::GatherOp, nn::MapOp>(op) &&
         llvm::all_of(operands, std::mem_fn(&ConstantData::isSplat));
}

static Error runEvaluator(Operation *op, const Evaluator &evaluator) {
  if (auto map = dyn_cast<nn::MapOp>(op))
    return evaluator.run(map);
  llvm::TypeSwitch<Operation *>(op)
      .Case<nn::TransposeOp, nn::SliceOp, nn::ConcatOp, nn::GatherOp,
            nn::IotaOp, nn::ReduceOp, nn::MatMulOp, nn::ScanOp, nn::TopKOp,
            nn::ScatterOp>([&](auto typed) { evaluator.run(typed); });
  return Error::success();
}

Expected<ElementsAttr> importer::evaluate(Operation *op,
                                          FoldingBudget &budget) {
  RankedTensorType type = nn::getTensorType(op->getResult(0));
  if (ElementsAttr value = evaluateEmpty(op, type))
    return value;
  if (!nn::hasFixedShape(op->getResult(0)) || isa<nn::MovingSliceOp>(op))
    return ElementsAttr();

  SmallVector<ConstantData> operands;
  for (Value operand : op->getOperands()) {
    std::optional<ConstantData> data = ConstantData::of(operand);
    if (!data)
      return ElementsAttr();
    operands.push_back(*data);
  }
  if (isa<nn::ReshapeOp>(op))
    return reshapeElements(operands[0].getAttr(), type);
  if (!isWorthEvaluating(op, operands))
    return ElementsAttr();

  bool isSplat = givesSplat(op, operands);
  RankedTensorType computed = isSplat ? type.clone(ArrayRef<int64_t>()) : type;
  budget.used += nn::getTensorBytes(computed);
  if (budget.used > budget.limit)
    return makeError("with one of shape {0}, the constants that the model "
                     "computes are above the limit of {1} bytes",
                     formatList(type.getShape()), budget.limit);

  Error error = Error::success();
  ElementsAttr value =
      nn::createElements(computed, [&](MutableArrayRef<char> bytes) {
        llvm::ErrorAsOutParameter out(error);
        error = runEvaluator(
            op, {operands, type, computed.getNumElements(), bytes.data()});
      });
  if (error)
    return error;
  return isSplat ? cast<DenseElementsAttr>(value).resizeSplat(type) : value;
}

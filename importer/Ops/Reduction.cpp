//===- Reduction.cpp - The Reduce ops and the global pools ----------------===//

#include "importer/Convert/Node.h"
#include "importer/Ops/Formulas.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using nn::Combiner;
using Axes = ArrayRef<int64_t>;

/// Reduces some axes to size 1.
using Reduction = Tensor (*)(Node &, Tensor, Axes);

/// Applies a function of floats, also to integers.
static Tensor applyToReals(Node &node, Tensor x, Scalar (*function)(Scalar)) {
  return node.map(x, [&](Scalars s) {
    return isFloat(x.type)
               ? function(s[0])
               : function(s[0].castTo(DataType::Float64)).castTo(x.type);
  });
}

template <Combiner Kind>
static Tensor combine(Node &node, Tensor x, Axes axes) {
  // The least of no booleans is true, which is not the greatest i8.
  bool isEmptyBool = x.type == DataType::Bool && x.getNumElements() == 0;
  Tensor result = node.reduce(x, Kind, axes);
  return isEmptyBool ? node.map(result, [](Scalars s) { return s[0] != 0; })
                     : result;
}

static Tensor mean(Node &node, Tensor x, Axes axes) {
  Extent count = 1;
  for (int64_t axis : axes)
    count = count * x.getShape()[axis];
  if (isFloat(x.type) && (!count.isFixed() || llvm::isPowerOf2_64(count.max())))
    return node.mean(x, axes);
  // With a rounded reciprocal, the mean of 41 ones would be less than 1.
  if (isFloat(x.type))
    return node.map({node.reduce(x, Combiner::Sum, axes),
                     node.splat(static_cast<double>(count.max()), x.type)},
                    [](Scalars s) { return s[0] / s[1]; });
  // Neither the sum nor the count need fit a narrow type.
  DataType wide = isSigned(x.type) ? DataType::Int64 : DataType::UInt64;
  Tensor widened = node.castTo(x, wide);
  return node.map(
      {node.reduce(widened, Combiner::Sum, axes), node.sizes(count)},
      [&](Scalars s) { return (s[0] / s[1].castTo(wide)).castTo(x.type); });
}

static Tensor sumOfPowers(Node &node, Tensor x, Axes axes, int64_t exponent) {
  Tensor powers = node.map(x, [&](Scalars s) {
    return exponent == 2 ? s[0] * s[0]
                         : power(abs(s[0]), static_cast<double>(exponent));
  });
  return node.reduce(powers, Combiner::Sum, axes);
}

static Tensor l1Norm(Node &node, Tensor x, Axes axes) {
  return sumOfPowers(node, x, axes, 1);
}

static Tensor sumOfSquares(Node &node, Tensor x, Axes axes) {
  return sumOfPowers(node, x, axes, 2);
}

static Tensor l2Norm(Node &node, Tensor x, Axes axes) {
  return applyToReals(node, sumOfSquares(node, x, axes), importer::sqrt);
}

static Tensor logSum(Node &node, Tensor x, Axes axes) {
  Tensor sum = node.reduce(x, Combiner::Sum, axes);
  return isFloat(x.type) ? takeLogarithm(node, sum)
                         : applyToReals(node, sum, importer::log);
}

static LogicalResult convertReduce(Node &node, Reduction reduction,
                                   bool takesAxesInput) {
  Tensor x = node.getInput();
  bool keepsAxes = node.getFlag("keepdims", true);
  bool mayDoNothing = takesAxesInput && node.getFlag("noop_with_empty_axes");
  Shape axes =
      node.resolveAxes(node.getList("axes", 1).value_or(Shape()), x.getRank());
  if (axes.empty() && !mayDoNothing)
    llvm::append_range(axes, llvm::seq(x.getRank()));
  Tensor result = reduction(node, x, axes);
  return node.setOutput(keepsAxes ? result : node.squeeze(result, axes));
}

static LogicalResult
convertGlobalPool(Node &node, function_ref<Tensor(Node &, Tensor, Axes)> pool) {
  Tensor x = node.getInput();
  if (failed(node.requireRank(x, 2)))
    return failure();
  return node.setOutput(
      pool(node, x, llvm::to_vector(llvm::seq<int64_t>(2, x.getRank()))));
}

static LogicalResult convertGlobalLpPool(Node &node) {
  int64_t p = node.getInt("p", 2);
  if (p < 1)
    return node.fail("attribute 'p' must be positive");
  return convertGlobalPool(node, [&](Node &, Tensor x, Axes axes) {
    return node.map(sumOfPowers(node, x, axes, p), [&](Scalars s) {
      return power(s[0], 1 / static_cast<double>(p));
    });
  });
}

template <Combiner Kind>
static LogicalResult convertCumulative(Node &node) {
  Tensor x = node.getInput();
  bool isExclusive = node.getFlag("exclusive");
  bool isReversed = node.getFlag("reverse");
  std::optional<Shape> given = node.getConstantInts(1);
  if (!given || given->size() != 1)
    return node.fail("its axis must be one number");
  FailureOr<int64_t> axis = node.resolveAxis(given->front(), x.getRank());
  if (failed(axis))
    return failure();

  if (isReversed)
    x = node.reverse(x, *axis);
  if (const Extent length = x.getShape()[*axis]; isExclusive && length != 0)
    x = node.pad(node.slice(x, *axis, 0, length - 1), *axis, 1, 0,
                 node.splat(Kind == Combiner::Sum ? 0 : 1, x.type));
  x.value = nn::ScanOp::create(node, x.value.getType(), x.value, Kind, *axis);
  return node.setOutput(isReversed ? node.reverse(x, *axis) : x);
}

std::vector<Converter> importer::getReductionConverters() {
  using namespace operands;
  std::vector<Converter> rows = {
      {"CumProd",
       26,
       {number, indices},
       convertCumulative<Combiner::Product>,
       "constant axis"},
      {"CumSum",
       11,
       {number, indices},
       convertCumulative<Combiner::Sum>,
       "constant axis"},
      {"GlobalAveragePool",
       1,
       {real},
       [](Node &node) {
         return convertGlobalPool(node, std::mem_fn(&Node::mean));
       }},
      {"GlobalLpPool", 2, {real}, convertGlobalLpPool},
      {"GlobalMaxPool",
       1,
       {real},
       [](Node &node) {
         return convertGlobalPool(node, combine<Combiner::Max>);
       }},
  };
  auto add = [&](StringRef op, Operand input, Reduction reduction,
                 int64_t axesInputOpset = 18) {
    auto bind = [reduction](bool takesAxesInput) {
      return [=](Node &node) {
        return convertReduce(node, reduction, takesAxesInput);
      };
    };
    StringRef limits = input.kind == Operand::Kind::Float
                           ? "constant axes; floats only"
                           : "constant axes";
    rows.push_back({op, 1, {input}, bind(false)});
    rows.push_back(
        {op, axesInputOpset, {input, maybe(indices)}, bind(true), limits});
  };
  add("ReduceL1", number, l1Norm);
  add("ReduceL2", number, l2Norm);
  add("ReduceLogSum", number, logSum);
  add("ReduceLogSumExp", real,
      [](Node &node, Tensor x, Axes axes) { return logSumExp(node, x, axes); });
  add("ReduceMax", anything, combine<Combiner::Max>);
  add("ReduceMean", number, mean);
  add("ReduceMin", anything, combine<Combiner::Min>);
  add("ReduceProd", number, combine<Combiner::Product>);
  add("ReduceSum", number, combine<Combiner::Sum>, 13);
  add("ReduceSumSquare", number, sumOfSquares);
  return rows;
}

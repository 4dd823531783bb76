//===- Ranking.cpp - Ops that find the largest or least elements ----------===//

#include "importer/Ops/Formulas.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

// Stored floats are rounded, so none is compared with a stored maximum.
// Elements are ranked by integer keys, which are exact.

namespace {

enum class Order : uint8_t {
  /// NaN counts as the largest.
  LargestFirst,
  LeastFirst,
  /// NaN counts as the least.
  NanThenLeast,
};

} // namespace

Scalar importer::getFloatKey(Scalar x, bool isNanLeast) {
  const bool isDouble = x.getType() == DataType::Float64;
  Scalar bits = x.bitcastTo(isDouble ? DataType::Int64 : DataType::Int32);
  const int64_t largest = llvm::maxIntN(isDouble ? 64 : 32);
  const int64_t infinity = isDouble ? std::bit_cast<int64_t>(HUGE_VAL)
                                    : std::bit_cast<int32_t>(HUGE_VALF);
  Scalar magnitude = bits & bits.getInteger(largest);
  return select(magnitude > bits.getInteger(infinity),
                bits.getInteger(isNanLeast ? -largest : largest),
                select(bits < 0, -magnitude, magnitude));
}

static Scalar getKey(Scalar x, Order order) {
  DataType type = x.getType();
  if (isFloat(type))
    x = getFloatKey(x, order == Order::NanThenLeast);
  else if (!isSigned(type))
    x = (x ^ x.getInteger(llvm::minIntN(8 * getInfo(type).bytes)))
            .bitcastTo(*parseDataType(getInfo(type).name.drop_front()));
  return order == Order::LargestFirst ? x : x ^ -1;
}

/// The positions of the first `count` elements in `order`.
static Tensor rank(Node &node, Tensor x, int64_t axis, const Extent &count,
                   Order order) {
  Tensor keys = node.map(x, [&](Scalars s) { return ::getKey(s[0], order); });
  node.requireAtLeast(x.getShape()[axis], count);
  Extents shape(x.getShape());
  shape[axis] = count;
  return {nn::TopKOp::create(node, nn::getTensorType(shape, node.getI64Type()),
                             keys.value, axis),
          DataType::Int64};
}

Scalar importer::getKey(Scalar x) { return ::getKey(x, Order::LargestFirst); }

Tensor importer::findLargest(Node &node, Tensor x, int64_t axis) {
  return rank(node, x, axis, 1, Order::LargestFirst);
}

template <Order Wanted>
static LogicalResult convertArg(Node &node, int64_t axis) {
  Tensor x = node.getInput();
  bool keepsAxis = node.getFlag("keepdims", true);
  bool takesLast = node.getFlag("select_last_index");
  const Extent length = x.getShape()[axis];
  if (length == 0)
    return node.fail("axis {0} is empty", axis);
  Tensor found =
      rank(node, takesLast ? node.reverse(x, axis) : x, axis, 1, Wanted);
  if (takesLast)
    found = node.map({found, node.sizes(length - 1)},
                     [](Scalars s) { return s[1] - s[0]; });
  return node.setOutput(keepsAxis ? found : node.squeeze(found, axis));
}

static LogicalResult convertHardmax(Node &node, int64_t given) {
  Tensor input = node.getInput();
  // At first, all the axes from `axis` on counted as one.
  bool isFlat = node.getOpset() < 13;
  if (input.getNumElements() == 0)
    return node.setOutput(input);
  Tensor x = isFlat ? node.flatten(input, given) : input;
  int64_t axis = isFlat ? 1 : given;
  Tensor marks = node.map(
      {rank(node, x, axis, 1, Order::LargestFirst),
       node.positions(x.getShape()[axis], axis, x.getRank())},
      [](Scalars s) { return (s[0] == s[1]).castTo(DataType::Float32); });
  return node.setOutput(
      node.reshape(node.enter(marks.value, input.type), input.getShape()));
}

static LogicalResult convertTopK(Node &node, int64_t axis) {
  // The results are always sorted.
  node.ignore({"sorted"});
  Tensor x = node.getInput();
  Order order =
      node.getFlag("largest", true) ? Order::LargestFirst : Order::LeastFirst;
  const Extent length = x.getShape()[axis];
  const Extents count =
      node.getOpset() < 10
          ? Extents{node.getInt("k")}
          : node.findLengths(1, length.max()).value_or(Extents());
  if (count.size() != 1 || count[0].max() < 0 || count[0].max() > length.max())
    return node.fail("k is {0}, but must be one number from 0 to {1}",
                     formatList(count), length);

  bool givesPositions = node.getNumOutputs() > 1;
  node.beginOutput(givesPositions ? 1 : 0);
  Tensor found = rank(node, x, axis, count[0], order);
  if (givesPositions)
    (void)node.setOutput(found, 1);
  node.beginOutput(0);
  return node.setOutput(node.gather(x, axis, found));
}

std::vector<Converter> importer::getRankingConverters() {
  using namespace operands;
  return {
      {"ArgMax", 1, {number}, withAxis(0, convertArg<Order::LargestFirst>)},
      {"ArgMin", 1, {number}, withAxis(0, convertArg<Order::NanThenLeast>)},
      {"Hardmax", 1, {real}, withAxis(1, convertHardmax)},
      {"Hardmax", 13, {real}, withAxis(-1, convertHardmax)},
      {"TopK", 1, {number}, withAxis(-1, convertTopK)},
      {"TopK", 10, {number, indices}, withAxis(-1, convertTopK)},
  };
}

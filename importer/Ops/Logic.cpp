//===- Logic.cpp - Comparisons, logic, bits and casts ---------------------===//

#include "dialect/NN/IR/Builders.h"
#include "dialect/NN/IR/Signature.h"
#include "importer/Convert/Node.h"
#include "importer/Onnx/TensorData.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

static LogicalResult convertIsInf(Node &node) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  bool negative = node.getFlag("detect_negative", true);
  bool positive = node.getFlag("detect_positive", true);
  Tensor input = node.getInput();
  if (!negative && !positive)
    return node.setOutput(node.splat(0, DataType::Bool, input.getShape()));
  return node.setMapOutput(input, [&](Scalars x) {
    if (negative && positive)
      return abs(x[0]) == infinity;
    return x[0] == (positive ? infinity : -infinity);
  });
}

static LogicalResult convertWhere(Node &node) {
  return node.setMapOutput(node.getInputs(),
                           [](Scalars x) { return select(x[0], x[1], x[2]); });
}

static LogicalResult convertBitShift(Node &node) {
  if (!node.hasAttribute("direction"))
    return node.fail("attribute 'direction' is missing");
  if (isSigned(node.getInput().type))
    return node.fail("it shifts only unsigned integers");
  bool isLeft = node.getChoice("direction", {"LEFT", "RIGHT"}) == "LEFT";
  return node.setMapOutput(node.getInputs(), [&](Scalars x) {
    Scalar last = x[1].getInteger((8 * getInfo(x[1].getType()).bytes) - 1);
    Scalar count = x[1] & last;
    return select(x[1] > last, 0,
                  isLeft ? x[0].apply<arith::ShLIOp>(count)
                         : x[0].apply<arith::ShRUIOp>(count));
  });
}

static LogicalResult castInput(Node &node, DataType target) {
  const bool saturates = node.getFlag("saturate", true);
  // It bears only on float8e8m0.
  node.ignore({"round_mode"});
  Tensor x = node.getInput();
  if (x.type != target &&
      (x.type == DataType::String || target == DataType::String ||
       target == DataType::Float8E8M0))
    return node.fail("it cannot cast {0} to {1}", getInfo(x.type).name,
                     getInfo(target).name);
  return node.setMapOutput(
      x, [&](Scalars s) { return s[0].castTo(target, saturates); });
}

static LogicalResult convertCast(Node &node) {
  DataType target = DataType::Float32;
  if (failed(node.check(readDataType(node.getInt("to")).moveInto(target))))
    return failure();
  return castInput(node, target);
}

static LogicalResult convertCastLike(Node &node) {
  return castInput(node, node.getInput(1).type);
}

static LogicalResult convertBitCast(Node &node) {
  DataType target = DataType::Float32;
  if (failed(node.check(readExternalType(node.getInt("to")).moveInto(target))))
    return failure();
  Tensor x = node.getInput();
  if (!isExternal(x.type) || getInfo(x.type).bytes != getInfo(target).bytes)
    return node.fail("{0} and {1} differ in width", getInfo(x.type).name,
                     getInfo(target).name);
  Value bits = nn::createMap(
      node, node.leave(x), [&](ImplicitLocOpBuilder &b, ValueRange s) -> Value {
        return arith::BitcastOp::create(
            b, nn::getElementType(b.getContext(), target), s[0]);
      });
  return node.setOutput(target == DataType::Bool
                            ? node.castTo({bits, DataType::UInt8}, target)
                            : node.enter(bits, target));
}

std::vector<Converter> importer::getLogicConverters() {
  using namespace operands;
  return {
      {"And", 7, {boolean, boolean}, binary<std::bit_and>()},
      {"BitCast", 26, {anything}, convertBitCast},
      {"BitShift", 11, {integer, integer}, convertBitShift},
      {"BitwiseAnd", 18, {integer, integer}, binary<std::bit_and>()},
      {"BitwiseNot", 18, {integer}, elementwise([](Scalar x) {
         return x ^ -1;
       })},
      {"BitwiseOr", 18, {integer, integer}, binary<std::bit_or>()},
      {"BitwiseXor", 18, {integer, integer}, binary<std::bit_xor>()},
      {"Cast", 6, {anything}, convertCast, "no strings, and not to float8e8m0"},
      {"CastLike", 15, {anything, unrelated}, convertCastLike, "as Cast"},
      {"Equal", 7, {anything, anything}, binary<std::equal_to>()},
      {"Greater", 7, {number, number}, binary<std::greater>()},
      {"GreaterOrEqual", 12, {number, number}, binary<std::greater_equal>()},
      {"IsInf", 10, {real}, convertIsInf},
      {"IsNaN", 9, {real}, elementwise(isNan)},
      {"Less", 7, {number, number}, binary<std::less>()},
      {"LessOrEqual", 12, {number, number}, binary<std::less_equal>()},
      {"Not", 1, {boolean}, elementwise([](Scalar x) { return x ^ 1; })},
      {"Or", 7, {boolean, boolean}, binary<std::bit_or>()},
      {"Where", 9, {boolean, anything, anything}, convertWhere},
      {"Xor", 7, {boolean, boolean}, binary<std::bit_xor>()},
  };
}

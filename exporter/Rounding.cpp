//===- Rounding.cpp - Posits, in operators on floats ----------------------===//

#include "exporter/Rounding.h"

#include "dialect/NN/IR/InputRounding.h"
#include "dialect/NN/IR/NNOps.h"
#include "posit/Convert.h"

#include <cfloat>
#include <numbers>

using namespace llvm;
using namespace pq;
using namespace pq::exporter;

using quantizer::Assignment;

std::vector<double> exporter::listValues(PositFormat format) {
  std::vector<double> values(size_t{1} << format.width);
  for (auto [code, value] : enumerate(values))
    value = positToDouble(format, code);
  return values;
}

/// `scale` times 2 to each shift, along an axis that has `later` ones after it.
static Name getPowers(GraphBuilder &b, float scale, ArrayRef<int> shifts,
                      int64_t later = 0) {
  if (shifts.empty())
    return b.getReal(scale);
  std::vector<float> powers;
  for (const int shift : shifts)
    powers.push_back(std::ldexp(scale, shift));
  Integers shape(later + 1, 1);
  shape.front() = std::ssize(powers);
  return b.getFloats(powers, shape);
}

Name exporter::addWeight(GraphBuilder &b, StringRef name,
                         const Assignment &assignment, ArrayRef<int64_t> shape,
                         ArrayRef<char> codes) {
  const PositFormat format = assignment.format;
  if (format.width > CHAR_BIT) {
    std::vector<float> values(product_of(shape));
    decode(assignment, shape, codes.data(), values);
    return b.addInitializer(name + "/values", DataType::Float32, shape,
                            asBytes(ArrayRef(values)));
  }
  // An axis with groups is split, so that the scales broadcast.
  Integers split;
  Integers counts;
  for (auto [axis, size] : enumerate(shape)) {
    counts.push_back(
        assignment.scaleShape.empty() ? 1 : assignment.scaleShape[axis]);
    if (counts.back() != 1 && counts.back() != size) {
      split.push_back(counts.back());
      split.push_back(size / counts.back());
      counts.push_back(1);
    } else {
      split.push_back(size);
    }
  }
  std::string bytes(codes.begin(), codes.end());
  for (char &code : bytes)
    code = static_cast<char>(code & maskTrailingOnes<uint8_t>(format.width));
  const auto table = to_vector_of<float>(listValues(format));
  const Name stored =
      b.addInitializer(name + "/codes", DataType::UInt8, split, bytes);
  Name values = b.add("Gather", {b.getFloats(table, std::ssize(table)),
                                 b.cast(stored, DataType::Int32)});
  values = b.add(
      "Mul",
      {values, b.addInitializer(name + "/scales", DataType::Float32, counts,
                                asBytes(ArrayRef(assignment.scales)))});
  if (split.size() != shape.size())
    values = b.reshape(values, Extents(shape));
  if (assignment.shifts.empty())
    return values;
  return b.add(
      "Mul", {values, getPowers(b, 1, assignment.shifts,
                                std::ssize(shape) - 1 - assignment.shiftAxis)});
}

/// A posit's step depends only on the binade. Where a binade has no step, all
/// of it rounds to one value, which then stands in for the step.
static Name roundMagnitudes(GraphBuilder &b, const Name &values,
                            const Assignment &assignment) {
  const PositFormat format = assignment.format;
  const bool truncates = format.rounding == Rounding::Truncate;
  const int lowest = std::max(-format.maxExponent() - 2, FLT_MIN_EXP);
  const int highest = std::min(format.maxExponent(), FLT_MAX_EXP - 2);
  std::vector<float> factors;
  std::vector<float> steps;
  for (const int exponent : seq_inclusive(lowest, highest)) {
    const double low = std::ldexp(1.0, exponent);
    const double middle = 1.5 * low;
    const uint32_t code = positFromDouble(format, low);
    double step = positToDouble(format, code + 1) - low;
    if (positToDouble(format, code) == low && step <= low) {
      step = std::max<double>(step, FLT_MIN);
      factors.push_back(static_cast<float>(1 / step));
    } else {
      const bool isZero =
          middle <= quantizer::getFlushLimit(format, assignment.flush);
      step =
          isZero ? 0 : positToDouble(format, positFromDouble(format, middle));
      factors.push_back(static_cast<float>(1 / (truncates ? low : middle)));
    }
    steps.push_back(static_cast<float>(step));
  }
  const Name size =
      b.add("Clip", {b.add("Abs", values), b.getReal(std::ldexp(1.5, lowest)),
                     b.getReal(std::ldexp(1.5, highest))});
  const Name exponent =
      b.add("Mul", {b.add("Log", size), b.getReal(std::numbers::log2e)});
  Name binade =
      b.cast(b.add("Sub", {exponent, b.getReal(lowest)}), DataType::Int64);
  // NaN may be cast to any integer.
  binade =
      b.add("Clip", {binade, b.getInteger(0), b.getInteger(highest - lowest)});
  auto lookUp = [&](ArrayRef<float> table) {
    return b.add("Gather", {b.getFloats(table, std::ssize(table)), binade});
  };
  const Name count = b.add(truncates ? "Floor" : "Round",
                           b.add("Mul", {size, lookUp(factors)}));
  return b.add("Mul", {count, lookUp(steps)});
}

Name exporter::roundActivation(GraphBuilder &b, const Name &values,
                               const Assignment &assignment) {
  const Name scale = getPowers(b, assignment.scales.front(), assignment.shifts);
  Name posits = b.add("Div", {values, scale});
  if (assignment.offset != 0)
    posits = b.add("Sub", {posits, b.getReal(assignment.offset)});
  if (const std::optional<posit::Window> window = assignment.window)
    posits = b.add("Clip",
                   {posits, b.getReal(window->low), b.getReal(window->high)});
  posits = b.add(
      "Mul", {roundMagnitudes(b, posits, assignment), b.add("Sign", posits)});
  if (assignment.offset != 0)
    posits = b.add("Add", {posits, b.getReal(assignment.offset)});
  return b.add("Mul", {posits, scale});
}

Name exporter::roundInput(GraphBuilder &b, const Name &input,
                          mlir::Operation *contraction, int64_t bits,
                          ArrayRef<int> shifts) {
  const Name powers = getPowers(b, 1, shifts);
  const Name values = shifts.empty() ? input : b.add("Mul", {input, powers});
  const Integers axes(nn::isPointwise(contraction) ? 1 : 0, -1);
  const Name largest = b.add(
      "Max", {b.add("ReduceMax", {b.add("Abs", values), b.getIntegers(axes)}),
              b.getReal(0x1p-110)});
  const Name factor =
      b.add("Div", {b.getReal(static_cast<double>(maxIntN(bits))), largest});
  const Name rounded =
      b.add("Div", {b.add("Round", b.add("Mul", {values, factor})), factor});
  return shifts.empty() ? rounded : b.add("Div", {rounded, powers});
}

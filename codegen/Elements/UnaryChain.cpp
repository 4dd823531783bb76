//===- UnaryChain.cpp - Functions of one value, as tables -----------------===//

#include "codegen/Elements/UnaryChain.h"
#include "codegen/Elements/LinearForm.h"
#include "codegen/Reals/Bits.h"
#include "dialect/NN/IR/BodyInterpreter.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using Cells = std::vector<nn::Cell>;

/// A table pays for its flash only in a tensor of this many elements.
static constexpr int64_t minElementsForTable = 512;

static constexpr int pieceBits = 2;
static constexpr double pieceWidth = 1.0 / (1 << pieceBits);
static constexpr int slopeBits = 30;
static constexpr int curvatureBits = 14;

/// Adds `tensor` to `known`, which starts with the source.
static bool interpret(Value tensor, DenseMap<Value, Cells> &known) {
  if (known.contains(tensor))
    return true;
  auto count = std::ssize(known.begin()->second);
  if (std::optional<nn::ConstantData> data = nn::ConstantData::of(tensor)) {
    if (!data->isSplat() || !getStorageType(tensor).isF32())
      return false;
    known[tensor].assign(count, {.real = data->get<float>(0)});
    return true;
  }
  auto map = tensor.getDefiningOp<nn::MapOp>();
  if (!map)
    return false;
  nn::BodyInterpreter interpreter(*map.getBody(), count);
  for (auto [number, input] : llvm::enumerate(map.getInputs())) {
    if (!interpret(input, known))
      return false;
    llvm::copy(known.at(input), interpreter.getArgument(number));
  }
  std::optional<ArrayRef<nn::Cell>> results =
      llvm::expectedToOptional(interpreter.run(count));
  if (results)
    known[tensor] = results->vec();
  return results.has_value();
}

std::optional<std::vector<double>>
codegen::interpretChain(Value tensor, Value source, ArrayRef<double> inputs) {
  DenseMap<Value, Cells> known;
  for (double input : inputs)
    known[source].push_back({.real = input});
  if (!getStorageType(tensor).isF32() ||
      nn::getShape(tensor) != nn::getShape(source) || !interpret(tensor, known))
    return std::nullopt;
  std::vector<double> results;
  for (nn::Cell cell : known.at(tensor))
    results.push_back(cell.real);
  return results;
}

static Value findSource(Value tensor) {
  while (auto map = tensor.getDefiningOp<nn::MapOp>()) {
    auto varying = llvm::find_if(map.getInputs(), [](Value input) {
      return !nn::ConstantData::of(input);
    });
    if (varying == map.getInputs().end())
      break;
    tensor = *varying;
  }
  return tensor;
}

/// The value of each code, from the lowest up.
static std::vector<double> listValues(const StoredPosits &posits) {
  unsigned width = posits.type.getWidth();
  std::vector<double> values;
  for (int64_t code :
       llvm::seq_inclusive(llvm::minIntN(width), llvm::maxIntN(width)))
    values.push_back(posits.getValue(code));
  return values;
}

std::optional<Lanes> codegen::lookUpChain(Evaluator &evaluator, Value tensor,
                                          At at) {
  auto rounding = tensor.getDefiningOp<posit::QuantizeOp>();
  std::optional<nn::ConstantData> scale =
      rounding ? nn::ConstantData::of(rounding.getScale()) : std::nullopt;
  Value result = scale && scale->isSplat() ? rounding.getInput() : tensor;
  Value source = findSource(result);
  std::optional<StoredPosits> posits = StoredPosits::of(source);
  if (source == tensor || !posits || posits->type.getWidth() > CHAR_BIT ||
      nn::getTensorType(tensor).getNumElements() < minElementsForTable)
    return std::nullopt;
  std::optional<std::vector<double>> values =
      interpretChain(result, source, listValues(*posits));
  if (!values)
    return std::nullopt;

  Emitter &emitter = evaluator.getEmitter();
  Lanes codes = evaluateCodes(evaluator, source, at);
  Index entry = emitter.getVariable(codes.to(emitter.getOffsetType()) +
                                        (std::ssize(*values) / 2),
                                    std::ssize(*values));
  const void *key = &tensor.getDefiningOp()->getOpOperand(0);
  if (rounding) {
    auto results = llvm::map_to_vector(*values, [&](double value) {
      return quantize(rounding, value, scale->get<float>(0));
    });
    return evaluator.getMemory()
        .loadIntegers(key, entry, results)
        .to(getStorageType(tensor));
  }
  return evaluator.getMemory().loadTable(key, entry, [&] {
    // The sign of a NaN would be that of the machine that compiles.
    std::vector<float> entries;
    for (double value : *values)
      entries.push_back(std::isnan(value) ? NAN : static_cast<float>(value));
    return entries;
  });
}

bool ActivationTable::addPiece(double start, double slope, double curvature) {
  if (!(std::abs(start) < largestArgument && std::abs(curvature) < 4 &&
        std::abs(slope) + std::abs(curvature * pieceWidth) < 1.99))
    return false;
  auto toCount = [](double value, int bits) {
    return static_cast<int32_t>(std::lround(std::ldexp(value, bits)));
  };
  starts.push_back(toCount(start, fractionBits));
  slopes.push_back(toCount(slope, slopeBits));
  curvatures.push_back(toCount(curvature, curvatureBits));
  return true;
}

double ActivationTable::evaluate(double argument) const {
  int piece = std::clamp(static_cast<int>(std::floor(argument / pieceWidth)),
                         -pieces - 1, pieces);
  double rest = argument - (piece * pieceWidth);
  int entry = piece + pieces + 1;
  double slope = std::ldexp(slopes[entry], -slopeBits) +
                 (std::ldexp(curvatures[entry], -curvatureBits) * rest);
  return std::ldexp(starts[entry], -fractionBits) + (slope * rest);
}

std::optional<ActivationTable> ActivationTable::fit(Value tensor, Value source,
                                                    double tolerance) {
  // Probes are close together where there may be parabolas.
  constexpr int maxPieces = 64;
  constexpr int probesInPiece = 32;
  std::vector<double> probes;
  for (int step = -maxPieces * probesInPiece; step <= maxPieces * probesInPiece;
       ++step)
    probes.push_back(step * pieceWidth / probesInPiece);
  for (auto far = static_cast<int>(probes.back()); ++far <= largestArgument;)
    probes.insert(probes.end(), {-1.0 * far, 1.0 * far});
  std::optional<std::vector<double>> exact =
      interpretChain(tensor, source, probes);
  if (!exact)
    return std::nullopt;
  auto at = [&](double piece) {
    return (*exact)[static_cast<int>((piece + maxPieces) * probesInPiece)];
  };

  // The last four probes are the two outermost on each side.
  double reach = HUGE_VAL;
  for (int side : {1, 2}) {
    double outer = exact->end()[-side];
    double inner = exact->end()[-side - 2];
    if (outer != inner)
      reach = std::min(reach,
                       std::abs(outer) > std::abs(inner) ? std::abs(outer) : 0);
  }

  for (int pieces = 4; pieces <= maxPieces; pieces += 4) {
    ActivationTable table;
    table.op = tensor.getDefiningOp();
    table.pieces = pieces;
    table.reach = reach;
    double length = largestArgument - (pieces * pieceWidth);
    double slope = (at(-pieces) - exact->end()[-2]) / length;
    bool fits = table.addPiece(at(-pieces) - (slope * pieceWidth), slope, 0);
    for (int piece = -pieces; piece < pieces; ++piece) {
      double rise = at(piece + 1) - at(piece);
      double bow = 2 * (rise - (2 * (at(piece + 0.5) - at(piece))));
      fits &= table.addPiece(at(piece), (rise - bow) / pieceWidth,
                             bow / (pieceWidth * pieceWidth));
    }
    fits &=
        table.addPiece(at(pieces), (exact->back() - at(pieces)) / length, 0);
    // The chain's own f32 is not exact, and the code cuts off some last bits.
    auto isClose = [&](auto pair) {
      auto [probe, value] = pair;
      return std::abs(table.evaluate(probe) - value) +
                 std::ldexp(2.0, -fractionBits) <=
             tolerance + std::ldexp(std::abs(table.evaluate(probe)), -20);
    };
    if (fits && llvm::all_of(llvm::zip(probes, *exact), isClose))
      return table;
  }
  return std::nullopt;
}

Lanes ActivationTable::emit(Evaluator &evaluator, Lanes argument) const {
  Emitter &emitter = evaluator.getEmitter();
  constexpr int restBits = fractionBits - pieceBits;
  Lanes piece =
      clamp(shiftRightSigned(emitter, argument, restBits), -pieces - 1, pieces);
  Lanes rest = argument - (piece << restBits);
  Index entry = emitter.getVariable(
      (piece + (pieces + 1)).to(emitter.getOffsetType()), std::ssize(starts));
  const char *key = reinterpret_cast<const char *>(op);
  auto load = [&](ArrayRef<int32_t> table) {
    return evaluator.getMemory().loadIntegers(++key, entry, table);
  };

  Lanes slope =
      shiftRightSigned(emitter, rest, fractionBits + curvatureBits - slopeBits);
  slope = slope * load(curvatures);
  slope = slope + load(slopes);
  Lanes rise = multiplyHigh(emitter, slope, rest << (32 - slopeBits));
  return rise + load(starts);
}

//===- Recurrent.cpp - LSTM, GRU and RNN, each as one kernel --------------===//

#include "dialect/NN/IR/Origin.h"
#include "importer/Convert/Node.h"
#include "importer/Ops/Formulas.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

namespace {

using Activation = std::function<Scalar(Scalar)>;
using Tensors = SmallVector<Tensor>;

enum class Cell : uint8_t { Rnn, Gru, Lstm };

/// ONNX's inputs, in order.
enum Input : uint8_t { X, W, R, Bias, Lengths, InitialH, InitialC, Peepholes };
/// After them, DynamicQuantizeLSTM has a scale and a zero point for W and R.
constexpr size_t firstScale = Peepholes + 1;

/// A weight matrix with a row for each output, and its bias if it has one.
struct Affine {
  Tensor matrix;
  Tensor bias;
};

/// What one direction takes from outside the kernel.
struct Direction {
  int64_t index = 0;
  bool isReverse = false;
  Affine input;
  Affine recurrent;
  /// The part of a GRU's recurrence that must wait for its reset gate.
  Affine candidate;
  Tensors peepholes;
  SmallVector<Activation, 3> activations;
};

class Recurrence {
public:
  Recurrence(Node &node, Cell cell) : node(node), cell(cell) {}

  LogicalResult convert();

private:
  int64_t getNumGates() const {
    return std::array{1, 3, 4}[static_cast<int>(cell)];
  }

  LogicalResult readSizes();
  LogicalResult readActivations();
  Tensor readMatrices(Input input);
  void splitWeights(Direction &direction);
  Tensor checkLengths();

  Scalar clip(Scalar x) const;
  Tensor apply(const Affine &affine, Tensor x);
  Tensor getPart(Tensor gates, int64_t part);
  Tensor stepRnn(const Direction &direction, Tensor input, Tensor h);
  Tensor stepGru(const Direction &direction, Tensor input, Tensor h);
  Tensor stepLstm(const Direction &direction, Tensor input, Tensor state);
  Tensor step(const Direction &direction, Tensor input, Tensor state);

  Tensor swapLayout(Tensor x);
  Tensor getInitialState(const Direction &direction);
  Tensors runDirection(const Direction &direction, Tensor lengths);
  Tensor toOutput(Tensor part, size_t output);

  Node &node;
  Cell cell;
  Extent steps;
  Extent batch;
  int64_t hidden = 0;
  bool isBatchFirst = false;
  bool resetsAfter = false;
  bool couplesGates = false;
  std::optional<float> clipBound;
  SmallVector<Direction, 2> directions;
  Tensor zeros;
};

} // namespace

//===----------------------------------------------------------------------===//
// Attributes and weights
//===----------------------------------------------------------------------===//

LogicalResult Recurrence::readSizes() {
  StringRef way =
      node.getChoice("direction", {"forward", "reverse", "bidirectional"});
  directions.emplace_back().isReverse = way == "reverse";
  if (way == "bidirectional") {
    directions.emplace_back().isReverse = true;
    directions.back().index = 1;
  }
  isBatchFirst = node.getFlag("layout");
  resetsAfter = cell == Cell::Gru && node.getFlag("linear_before_reset");
  couplesGates = cell == Cell::Lstm && node.getFlag("input_forget");
  if (node.hasAttribute("clip"))
    clipBound = node.getFloat("clip", 0);

  for (Tensor input : {node.getInput(X), node.getInput(R)})
    if (input.getRank() != 3 || input.getNumElements() == 0)
      return node.fail("an input has shape {0}, but needs three sizes above 0",
                       formatList(input.getShape()));
  ArrayRef<Extent> x = node.getInput(X).getShape();
  steps = x[isBatchFirst ? 1 : 0];
  batch = x[isBatchFirst ? 0 : 1];
  hidden =
      node.requireFixed(node.getInput(R).getShape()[node.isContrib() ? 1 : 2]);
  if (node.getInt("hidden_size", hidden) != hidden)
    return node.fail("attribute 'hidden_size' is not {0}, the size that its "
                     "weights have",
                     hidden);

  int64_t count = std::ssize(directions);
  int64_t rows = getNumGates() * hidden;
  Extents state = {count, batch, hidden};
  if (isBatchFirst)
    std::swap(state[0], state[1]);
  std::array<Extents, 8> shapes = {Extents(x),
                                   {count, rows, x[2]},
                                   {count, rows, hidden},
                                   {count, 2 * rows},
                                   Extents{batch},
                                   state,
                                   state,
                                   {count, 3 * hidden}};
  if (node.isContrib()) {
    for (const Input input : {W, R})
      std::swap(shapes[input][1], shapes[input][2]);
    for (const size_t index : llvm::seq(firstScale, firstScale + 4))
      if (failed(node.requireShape(index, node.getInput(index).getRank() == 1
                                              ? Extents{count}
                                              : Extents{count, rows})))
        return failure();
  }
  for (auto [index, shape] : llvm::enumerate(shapes))
    if (failed(node.requireShape(index, shape)))
      return failure();
  return success();
}

/// Takes the function's parameters from the front of the lists. It is null if
/// the name is unknown.
static Activation takeActivation(StringRef name, ArrayRef<float> &alphas,
                                 ArrayRef<float> &betas) {
  auto take = [](ArrayRef<float> &list, float fallback) -> double {
    return list.empty() ? fallback : list.consume_front();
  };
  if (name == "affine")
    return [alpha = take(alphas, 1), beta = take(betas, 0)](Scalar x) {
      return (alpha * x) + beta;
    };
  if (name == "scaledtanh")
    return [alpha = take(alphas, 1), beta = take(betas, 1)](Scalar x) {
      return alpha * tanh(beta * x);
    };
  if (name == "hardsigmoid")
    return [alpha = take(alphas, 0.2F), beta = take(betas, 0.5F)](Scalar x) {
      return hardSigmoid(x, alpha, beta);
    };
  if (name == "leakyrelu")
    return
        [alpha = take(alphas, 0.01F)](Scalar x) { return leakyRelu(x, alpha); };
  if (name == "thresholdedrelu")
    return
        [alpha = take(alphas, 1)](Scalar x) { return select(x < alpha, 0, x); };
  if (name == "elu")
    return [alpha = take(alphas, 1)](Scalar x) { return elu(x, alpha); };
  return llvm::StringSwitch<Activation>(name)
      .Case("relu", [](Scalar x) { return maximum(x, 0); })
      .Case("sigmoid", sigmoid)
      .Case("softplus", softplus)
      .Case("softsign", [](Scalar x) { return x / (1 + abs(x)); })
      .Case("tanh", [](Scalar x) { return tanh(x); })
      .Default(nullptr);
}

LogicalResult Recurrence::readActivations() {
  SmallVector<StringRef> defaults = {"Sigmoid", "Tanh", "Tanh"};
  defaults.resize(static_cast<size_t>(cell) + 1);
  if (cell == Cell::Rnn)
    defaults = {"Tanh"};
  size_t count = defaults.size();
  SmallVector<StringRef> names = node.getStrings("activations");
  if (names.empty())
    names = llvm::to_vector(llvm::concat<StringRef>(defaults, defaults));
  // ONNX's own default lists both directions, even where there is one.
  if (names.size() != count * directions.size() && names.size() != count * 2)
    return node.fail("it lists {0} activations, but needs {1}", names.size(),
                     count * directions.size());

  SmallVector<float> allAlphas = node.getFloats("activation_alpha");
  SmallVector<float> allBetas = node.getFloats("activation_beta");
  ArrayRef<float> alphas = allAlphas;
  ArrayRef<float> betas = allBetas;
  for (Direction &direction : directions) {
    for (StringRef name :
         ArrayRef(names).slice(direction.index * count, count)) {
      direction.activations.push_back(
          takeActivation(name.lower(), alphas, betas));
      if (!direction.activations.back())
        return node.fail("activation {0} is unknown", quote(name));
    }
  }
  return success();
}

/// As real numbers, with a row for each output.
Tensor Recurrence::readMatrices(Input input) {
  if (!node.isContrib())
    return node.getInput(input);
  auto getColumn = [&](size_t index) {
    Tensor values = node.getInput(firstScale + (input == R ? 2 : 0) + index);
    Extents shape = values.getShape();
    shape.resize(3, 1);
    return node.reshape(values, shape);
  };
  return node.map({node.transpose(node.getInput(input), {0, 2, 1}),
                   getColumn(0), getColumn(1)},
                  [](Scalars x) {
                    return (x[0].castTo(DataType::Float32) -
                            x[2].castTo(DataType::Float32)) *
                           x[1].castTo(DataType::Float32);
                  });
}

void Recurrence::splitWeights(Direction &direction) {
  auto getRows = [&](Input input, int64_t start, int64_t count) {
    Tensor all = input <= R ? readMatrices(input) : node.getInput(input);
    if (!all)
      return Tensor();
    return node.squeeze(node.slice(node.slice(all, 0, direction.index, 1), 1,
                                   start * hidden, count * hidden),
                        0);
  };
  int64_t gates = getNumGates();
  int64_t early = cell == Cell::Gru && !resetsAfter ? 2 : gates;
  direction.input = {getRows(W, 0, gates), getRows(Bias, 0, gates)};
  direction.recurrent = {getRows(R, 0, early), getRows(Bias, gates, early)};
  if (early < gates)
    direction.candidate = {getRows(R, early, 1),
                           getRows(Bias, gates + early, 1)};
  if (node.getInput(Peepholes))
    for (int64_t gate : llvm::seq(3))
      direction.peepholes.push_back(getRows(Peepholes, gate, 1));
}

/// The lengths as a column, or null if every sequence is known to be whole.
Tensor Recurrence::checkLengths() {
  Tensor lengths = node.getInput(Lengths);
  if (!lengths || (lengths.isConstant() &&
                   node.getLengths(Lengths) == Extents(batch.max(), steps)))
    return {};
  return node.map({node.alongAxis(lengths, 1, 3),
                   node.alongAxis(node.sizes({steps}), 1, 3)},
                  [&](Scalars x) {
                    Scalar length = x[0].castTo(DataType::Int64);
                    Scalar fits = (length >= 0) & (length <= x[1]);
                    return guard(fits, length, length,
                                 nn::Fault::IndexOutOfRange);
                  });
}

//===----------------------------------------------------------------------===//
// One step
//===----------------------------------------------------------------------===//

Scalar Recurrence::clip(Scalar x) const {
  return clipBound ? minimum(maximum(x, -*clipBound), *clipBound) : x;
}

Tensor Recurrence::apply(const Affine &affine, Tensor x) {
  return node.matmul(x, affine.matrix, /*transposed=*/true, affine.bias);
}

Tensor Recurrence::getPart(Tensor gates, int64_t part) {
  return node.slice(gates, gates.getRank() - 1, part * hidden, hidden);
}

Tensor Recurrence::stepRnn(const Direction &direction, Tensor input, Tensor h) {
  return node.map(
      {getPart(input, 0), apply(direction.recurrent, h)},
      [&](Scalars x) { return direction.activations[0](clip(x[0] + x[1])); });
}

Tensor Recurrence::stepGru(const Direction &direction, Tensor input, Tensor h) {
  const Activation &f = direction.activations[0];
  const Activation &g = direction.activations[1];
  Tensor recurrent = apply(direction.recurrent, h);
  Tensor reset =
      node.map({getPart(input, 1), getPart(recurrent, 1),
                resetsAfter ? getPart(recurrent, 2) : h},
               [&](Scalars x) { return f(clip(x[0] + x[1])) * x[2]; });
  return node.map({getPart(input, 0), getPart(recurrent, 0), getPart(input, 2),
                   resetsAfter ? reset : apply(direction.candidate, reset), h},
                  [&](Scalars x) {
                    Scalar update = f(clip(x[0] + x[1]));
                    return ((1 - update) * g(clip(x[2] + x[3]))) +
                           (update * x[4]);
                  });
}

Tensor Recurrence::stepLstm(const Direction &direction, Tensor input,
                            Tensor state) {
  enum Gate : uint8_t { In, Out, Forget, Candidate };
  Tensor recurrent = apply(direction.recurrent, getPart(state, 0));
  auto openGate = [&](Gate gate, Tensor c) {
    Tensors terms = {getPart(input, gate), getPart(recurrent, gate)};
    if (gate != Candidate && !direction.peepholes.empty())
      terms.append({direction.peepholes[gate], c});
    return node.map(terms, [&](Scalars x) {
      Scalar sum = x[0] + x[1];
      return direction.activations[gate == Candidate ? 1 : 0](
          clip(x.size() > 2 ? sum + (x[2] * x[3]) : sum));
    });
  };
  Tensor c = getPart(state, 1);
  Tensors factors = {c, openGate(In, c), openGate(Candidate, c)};
  if (!couplesGates)
    factors.push_back(openGate(Forget, c));
  c = node.map(factors, [&](Scalars x) {
    return ((couplesGates ? 1 - x[1] : x[3]) * x[0]) + (x[1] * x[2]);
  });
  Tensor h = node.map({openGate(Out, c), c}, [&](Scalars x) {
    return x[0] * direction.activations[2](x[1]);
  });
  return node.concat({h, c}, 1);
}

/// A column after the gates, if there is one, says which sequences go on.
Tensor Recurrence::step(const Direction &direction, Tensor input,
                        Tensor state) {
  constexpr std::array rules = {&Recurrence::stepRnn, &Recurrence::stepGru,
                                &Recurrence::stepLstm};
  Tensor next = (this->*rules[static_cast<int>(cell)])(direction, input, state);
  int64_t gates = getNumGates() * hidden;
  if (input.getShape().back() == gates)
    return next;
  return node.map({node.slice(input, 1, gates, 1), next, state},
                  [](Scalars x) { return select(x[0], x[1], x[2]); });
}

//===----------------------------------------------------------------------===//
// The kernel
//===----------------------------------------------------------------------===//

Tensor Recurrence::swapLayout(Tensor x) {
  return isBatchFirst ? node.transpose(x, {1, 0, 2}) : x;
}

Tensor Recurrence::getInitialState(const Direction &direction) {
  auto read = [&](Input input) {
    Tensor all = node.getInput(input);
    return all ? node.squeeze(
                     node.slice(swapLayout(all), 0, direction.index, 1), 0)
               : zeros;
  };
  Tensor h = read(InitialH);
  return cell == Cell::Lstm ? node.concat({h, read(InitialC)}, 1) : h;
}

/// One direction's part of each output that is used, as (steps, 1, batch,
/// hidden).
Tensors Recurrence::runDirection(const Direction &direction, Tensor lengths) {
  Tensor inputs = apply(direction.input, swapLayout(node.getInput(X)));
  Tensor isWithin;
  if (lengths) {
    isWithin = node.map({node.positions(steps, 0, 3), lengths}, [](Scalars x) {
      return (x[0] < x[1]).castTo(DataType::Float32);
    });
    inputs = node.concat({inputs, isWithin}, 2);
  }
  if (direction.isReverse)
    inputs = node.reverse(inputs, 0);

  Tensor initial = getInitialState(direction);
  RankedTensorType type = nn::getTensorType(initial.value);
  auto recur = nn::RecurOp::create(
      node, nn::withExtents(initial.value, {steps, batch, type.getDimSize(1)}),
      inputs.value, initial.value);
  Block *body = node.createBlock(
      &recur.getRegion(), {},
      {nn::withExtents(inputs.value, inputs.getShape().drop_front()), type},
      {node.getLoc(), node.getLoc()});
  nn::YieldOp::create(
      node,
      step(direction, {body->getArgument(0)}, {body->getArgument(1)}).value);
  node.setInsertionPointAfter(recur);

  Tensor states{recur, inputs.type};
  Tensors parts;
  if (node.isOutputUsed(0)) {
    Tensor y =
        getPart(direction.isReverse ? node.reverse(states, 0) : states, 0);
    if (lengths)
      y = node.map({isWithin, y},
                   [](Scalars x) { return select(x[0], x[1], 0); });
    parts.push_back(node.reshape(y, {steps, 1, batch, hidden}));
  }
  for (int64_t part : {0, 1})
    if (node.isOutputUsed(1 + part))
      parts.push_back(node.raiseRank(
          getPart(node.slice(states, 0, steps - 1, 1), part), 4));
  return parts;
}

/// Gives ONNX's shape to a part that is (steps, directions, batch, hidden).
Tensor Recurrence::toOutput(Tensor part, size_t output) {
  if (output > 0)
    return swapLayout(node.squeeze(part, 0));
  return isBatchFirst ? node.transpose(part, {2, 0, 1, 3}) : part;
}

LogicalResult Recurrence::convert() {
  size_t outputs = cell == Cell::Lstm ? 3 : 2;
  if (node.getNumOutputs() > outputs)
    return node.fail("it has {0} outputs, but gives at most {1}",
                     node.getNumOutputs(), outputs);
  if (failed(readSizes()) || failed(readActivations()))
    return failure();
  auto used = llvm::filter_to_vector(
      llvm::seq(outputs), [&](size_t i) { return node.isOutputUsed(i); });
  node.beginOutput(used.front());
  for (Direction &direction : directions)
    splitWeights(direction);
  zeros = node.splat(0, node.getInput(X).type, {batch, hidden});
  node.requireAtLeast(steps, 1);
  Tensor lengths = checkLengths();

  Tensor stored = node.createKernel([&] {
    Tensors halves;
    for (const Direction &direction : directions)
      halves.push_back(node.concat(runDirection(direction, lengths), 0));
    Tensor joined = node.concat(halves, 1);
    return used.size() == 1 ? toOutput(joined, used.front()) : joined;
  });
  if (used.size() == 1)
    return node.setOutput(stored, used.front());

  stored.value.getDefiningOp()->setAttr("nn.holds_state", node.getUnitAttr());
  Extent start;
  for (size_t output : used) {
    const Extent size = output == 0 ? steps : 1;
    node.beginOutput(output);
    (void)node.setOutput(toOutput(node.slice(stored, 0, start, size), output),
                         output);
    start = start + size;
  }
  return success();
}

std::vector<Converter> importer::getRecurrentConverters() {
  using namespace operands;
  auto convert = [](Cell cell) {
    return [cell](Node &node) { return Recurrence(node, cell).convert(); };
  };
  std::vector<Operand> common = {real,        real,           real,
                                 maybe(real), maybe(indices), maybe(real)};
  std::vector<Operand> withCell = common;
  withCell.insert(withCell.end(), 2, maybe(real));
  std::vector<Operand> quantized = withCell;
  quantized[W] = quantized[R] = unrelated;
  quantized.insert(quantized.end(), {real, unrelated, real, unrelated});
  return {
      {"DynamicQuantizeLSTM", 1, quantized, convert(Cell::Lstm),
       "its activations are not rounded to bytes", contribDomain},
      {"GRU", 7, common, convert(Cell::Gru)},
      {"LSTM", 7, withCell, convert(Cell::Lstm)},
      {"RNN", 7, common, convert(Cell::Rnn)},
  };
}

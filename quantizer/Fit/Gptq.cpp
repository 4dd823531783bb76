//===- Gptq.cpp - Rounds weights by GPTQ, and corrects biases -------------===//
//
// A row with errors e, on inputs with second moments H = L L', errs by |L' e|^2
// on average. L is triangular, so going through the columns from the last, each
// weight can be rounded to cancel one term of that sum, given the errors before
// it. That is Babai's nearest plane, and gives the codes of GPTQ with no
// inverse.
//
//===----------------------------------------------------------------------===//

#include "quantizer/Fit/Gptq.h"

#include "quantizer/Numerics/Dense.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Parallel.h"

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

using Block = InputMoments::Block;

/// The rows that are rounded together, and the columns between two products.
static constexpr int64_t batchRows = 128;
static constexpr int64_t panelColumns = 48;

/// GPTQ widens the values that it rounds, so larger scales often win.
/// These are in bf16 steps, and the first is the fitted scale.
static constexpr std::array<int, 6> scaleMoves = {0, 14, 29, -14, 45, 62};
static constexpr std::array<int, 2> octaveMoves = {0, scalesPerOctave};

/// At 8 bits and more, a layer is rounded only once if that takes more
/// multiply-adds than this.
static constexpr int64_t maxRepeatedWork = 200'000'000;

/// Any other scale is another draw of the rounding errors. So under 8 bits, a
/// small layer has further attempts, up to this far from each row's best.
static constexpr int strayingSteps = 16;
static constexpr int64_t maxAttempts = 48;

/// The multiply-adds that those may take, and what rounding one weight and
/// starting one column are worth in multiply-adds.
static constexpr int64_t maxStrayingWork = 1'200'000'000;
static constexpr int64_t weightWork = 200;
static constexpr int64_t columnWork = 4000;

/// Polishing needs H itself, which takes the cube of the columns to recover.
/// From 8 bits up, more than these are not worth it.
static constexpr int64_t maxPolishedColumns = 1200;
static constexpr int polishSweeps = 2;

static MatrixView view(std::vector<float> &values, int64_t rows) {
  return {values.data(), rows, std::ssize(values) / rows};
}

/// The routines take no const matrices, and do not write to a factor.
static MatrixView viewFactor(const Block &block) {
  return view(const_cast<std::vector<float> &>(block.factor),
              std::ssize(block.order));
}

namespace {
/// Neighbouring rows that see the same inputs, with their scales.
class Batch {
public:
  Batch(WeightMatrix &matrix, Encoding &encoding, const Emphasis *emphasis,
        int64_t first, int64_t rows)
      : matrix(matrix), encoding(encoding), emphasis(emphasis), first(first),
        rows(rows), groupSize(encoding.getGroupSize(matrix.getColumns())) {}

  void round(ArrayRef<Block> blocks, ArrayRef<int> moves);
  void polish(const Block &block, MatrixView moments,
              const WeightMatrix &exact);

private:
  /// Column-major, with the columns in the weight's order.
  struct Attempt {
    std::vector<float> scales;
    std::vector<float> values;
    std::vector<float> losses;
  };

  float &getScale(int64_t row, int64_t group) {
    return encoding.scales[((first + row) * encoding.groups) + group];
  }
  void roundBlock(const Block &block, MatrixView exact, Attempt &attempt) const;

  WeightMatrix &matrix;
  Encoding &encoding;
  const Emphasis *emphasis;
  int64_t first;
  int64_t rows;
  int64_t groupSize;
};
} // namespace

void Batch::roundBlock(const Block &block, MatrixView exact,
                       Attempt &attempt) const {
  const int64_t size = std::ssize(block.order);
  const MatrixView factor = viewFactor(block);
  // A column gathers the errors before it, and then holds its own.
  std::vector<float> storage(rows * size);
  const MatrixView errors = view(storage, rows);
  for (int64_t end = size; end > 0; end -= panelColumns) {
    const int64_t begin = std::max<int64_t>(end - panelColumns, 0);
    if (end < size)
      getDenseRoutines().addProduct(
          errors.slice(0, begin, rows, end - begin),
          errors.slice(0, end, rows, size - end),
          factor.slice(end, begin, size - end, end - begin));
    for (int64_t k = end; k-- > begin;) {
      if (k + 1 < end)
        getDenseRoutines().addProduct(errors.slice(0, k, rows, 1),
                                      errors.slice(0, k + 1, rows, end - k - 1),
                                      factor.slice(k + 1, k, end - k - 1, 1));
      const int64_t column = block.order[k];
      const float pivot = factor.at(k, k);
      const float reciprocal = 1 / pivot;
      const float *scales = &attempt.scales[column / groupSize * rows];
      for (int64_t row = 0; row < rows; ++row) {
        float weight = exact.at(row, column);
        float wanted = weight + (errors.at(row, k) * reciprocal);
        // A zero may be there by design, as in a pruned or a causal layer.
        float value = weight == 0 ? 0
                                  : encoding.grid.round(wanted / scales[row]) *
                                        scales[row];
        float miss = (wanted - value) / attempt.scales[row] * pivot;
        attempt.losses[row] += miss * miss;
        attempt.values[(column * rows) + row] = value;
        errors.at(row, k) = weight - value;
      }
    }
  }
}

void Batch::round(ArrayRef<Block> blocks, ArrayRef<int> moves) {
  const int64_t columns = matrix.getColumns();
  std::vector<float> exact = swapAxes(
      ArrayRef(matrix.getRow(first).data(), rows * columns), rows, columns);
  auto readScales = [&] {
    return swapAxes(ArrayRef(&getScale(0, 0), rows * encoding.groups), rows,
                    encoding.groups);
  };
  const std::vector<float> fitted = readScales();
  std::vector<double> least(rows);
  for (auto [number, move] : enumerate(moves)) {
    Attempt attempt{number < scaleMoves.size() ? fitted : readScales(),
                    std::vector<float>(exact.size()), std::vector<float>(rows)};
    for (float &scale : attempt.scales)
      scale = moveScale(scale, move);
    for (const Block &block : blocks)
      roundBlock(block, view(exact, rows), attempt);

    for (int64_t row = 0; row < rows; ++row) {
      // Losses are in units of the first scale, which keeps them in range.
      double loss = attempt.losses[row] * std::pow(attempt.scales[row], 2.0);
      if (emphasis)
        for (auto [column, variance] :
             enumerate(emphasis->variances.getRow(first + row))) {
          const size_t place = (column * rows) + row;
          loss +=
              variance * std::pow(exact[place] - attempt.values[place], 2.0);
        }
      if (number != 0 && !(loss < least[row]))
        continue;
      least[row] = loss;
      for (auto [column, value] : enumerate(matrix.getRow(first + row)))
        value = attempt.values[(column * rows) + row];
      for (int64_t group = 0; group < encoding.groups; ++group)
        getScale(row, group) = attempt.scales[(group * rows) + row];
    }
  }
}

/// Rounds each weight again, given all the others.
void Batch::polish(const Block &block, MatrixView moments,
                   const WeightMatrix &exact) {
  const int64_t size = std::ssize(block.order);
  std::vector<float> errors;
  for (int64_t row = first; row < first + rows; ++row)
    for (int64_t column : block.order)
      errors.push_back(exact.getRow(row)[column] - matrix.getRow(row)[column]);
  std::vector<float> slopes(errors.size());
  getDenseRoutines().addProduct(view(slopes, size), moments,
                                view(errors, size));

  for (int64_t row = 0; row < rows; ++row) {
    float *slope = &slopes[row * size];
    const ArrayRef<float> weights = exact.getRow(first + row);
    const MutableArrayRef<float> values = matrix.getRow(first + row);
    double meanError = 0;
    if (emphasis)
      for (auto [mean, weight, value] :
           zip_equal(emphasis->means.getRow(first + row), weights, values))
        meanError += mean * (weight - value);
    for (int64_t step = 0; step < polishSweeps * size; ++step) {
      const int64_t k = step % size;
      const int64_t column = block.order[k];
      if (weights[column] == 0)
        continue;
      const float scale = getScale(row, column / groupSize);
      float &value = values[column];
      const float mean =
          emphasis ? emphasis->means.getRow(first + row)[column] : 0;
      const float variance =
          emphasis ? emphasis->variances.getRow(first + row)[column] : 0;
      const float pull = slope[k] + static_cast<float>(mean * meanError) +
                         (variance * (weights[column] - value));
      const float wanted =
          value + (pull / (moments.at(k, k) + (mean * mean) + variance));
      const float better = encoding.grid.round(wanted / scale) * scale;
      const float change = better - std::exchange(value, better);
      meanError -= mean * change;
      if (change != 0)
        for (int64_t other = 0; other < size; ++other)
          slope[other] -= change * moments.at(other, k);
    }
  }
}

void quantizer::roundToNearest(WeightMatrix &matrix, const Encoding &encoding) {
  const int64_t groupSize = encoding.getGroupSize(matrix.getColumns());
  for (auto [index, scale] : enumerate(encoding.scales))
    for (float &value : matrix.getRow(index / encoding.groups)
                            .drop_front(index % encoding.groups * groupSize)
                            .take_front(groupSize))
      value = encoding.grid.round(value / scale) * scale;
}

static std::vector<int> listMoves(ScaleKind kind, int64_t attempts) {
  if (kind == ScaleKind::None || attempts == 1)
    return {0};
  if (kind == ScaleKind::PowerOfTwo)
    return ArrayRef(octaveMoves);
  std::vector<int> moves = ArrayRef(scaleMoves);
  for (int stray = 0; std::ssize(moves) < attempts; ++stray)
    moves.push_back((strayingSteps - (stray / 2 * 5 % strayingSteps)) *
                    (stray % 2 == 0 ? 1 : -1));
  return moves;
}

static int64_t countAttempts(const WeightMatrix &matrix, int64_t groups,
                             bool isNarrow) {
  const int64_t columns = matrix.getColumns();
  const int64_t products = matrix.getRows() * columns * columns / 2;
  if (!isNarrow)
    return products <= maxRepeatedWork ? std::ssize(scaleMoves) : 1;
  const int64_t work =
      products +
      (columns * ((matrix.getRows() * weightWork) + (groups * columnWork)));
  return std::clamp<int64_t>(maxStrayingWork / work, scaleMoves.size(),
                             maxAttempts);
}

void quantizer::roundByGptq(WeightMatrix &matrix, Encoding &encoding,
                            ScaleKind kind, const InputMoments &moments,
                            const Emphasis *emphasis) {
  const int64_t columns = matrix.getColumns();
  const bool isNarrow = encoding.grid.getWidth() < 8;
  const int64_t attempts =
      countAttempts(matrix, std::ssize(moments.groups), isNarrow);
  const std::vector<int> moves = listMoves(kind, attempts);
  std::optional<WeightMatrix> exact;
  if (isNarrow || (attempts > 1 && columns <= maxPolishedColumns))
    exact = matrix;

  const int64_t groupRows = matrix.getRows() / std::ssize(moments.groups);
  for (auto [group, blocks] : enumerate(moments.groups)) {
    auto forEachBatch = [&](function_ref<void(Batch &)> visit) {
      auto visitOne = [&](size_t index) {
        const int64_t first = static_cast<int64_t>(index) * batchRows;
        Batch batch(matrix, encoding, emphasis, (group * groupRows) + first,
                    std::min(batchRows, groupRows - first));
        visit(batch);
      };
      if (groupRows <= batchRows)
        visitOne(0);
      else
        parallelFor(0, divideCeilSigned(groupRows, batchRows), visitOne);
    };
    forEachBatch([&](Batch &batch) { batch.round(blocks, moves); });
    if (!exact)
      continue;
    for (const Block &block : blocks) {
      const MatrixView factor = viewFactor(block);
      std::vector<float> storage(block.factor.size());
      const MatrixView whole = view(storage, factor.rows);
      getDenseRoutines().addOuterProducts(whole, factor, factor);
      forEachBatch([&](Batch &batch) { batch.polish(block, whole, *exact); });
    }
  }
}

std::vector<float> quantizer::findBiasCorrection(const WeightMatrix &exact,
                                                 const WeightMatrix &rounded,
                                                 const InputMoments &moments) {
  const int64_t columns = exact.getColumns();
  const int64_t groupRows = exact.getRows() / std::ssize(moments.groups);
  std::vector<float> correction;
  for (int64_t row = 0; row < exact.getRows(); ++row) {
    double sum = 0;
    for (auto [weight, value, mean] :
         zip(exact.getRow(row), rounded.getRow(row),
             ArrayRef(moments.means).drop_front(row / groupRows * columns)))
      sum += (double{weight} - value) * mean;
    correction.push_back(static_cast<float>(sum));
  }
  return correction;
}

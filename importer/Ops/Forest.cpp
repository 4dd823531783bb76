//===- Forest.cpp - Decision trees, walked in integers --------------------===//

#include "importer/Ops/Forest.h"
#include "importer/Ops/Formulas.h"

#include <cmath>
#include <set>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using Test = Forest::Test;

static constexpr int64_t maxTreeDepth = 1024;

namespace {
/// A place in the table, and the most steps from there to a leaf.
struct Target {
  int64_t place;
  int64_t depth = 0;

  bool operator==(const Target &) const = default;
};

/// The keys up to `last` that no earlier interval has.
struct Interval {
  int64_t last;
  Target target;
};

/// Each place asks whether a key is above its threshold. The leaves come first,
/// and lead to themselves.
class Table {
public:
  Table(Node &node, const Forest &forest, int64_t features, bool hasDoubles)
      : node(node), forest(forest), features(features), hasDoubles(hasDoubles),
        largestKey(llvm::maxIntN(hasDoubles ? 64 : 32)),
        targets(forest.vertices.size()) {}

  int64_t add(int64_t column, int64_t threshold, int64_t left, int64_t right) {
    columns.push_back(column);
    thresholds.push_back(threshold);
    children.append({left, right});
    return std::ssize(columns) - 1;
  }
  void setLeaf(size_t vertex, int64_t place) { targets[vertex] = {place}; }
  FailureOr<Target> convert(size_t vertex, int64_t depth = 0);

  /// From `features` on, a column has that feature with NaN as the largest key.
  Shape columns;
  Shape thresholds;
  Shape children;

private:
  int64_t getKey(double value) const;
  SmallVector<Interval> partition(const Forest::Vertex &vertex, Target yes,
                                  Target no) const;
  Target bisect(int64_t column, ArrayRef<Interval> intervals);

  Node &node;
  const Forest &forest;
  int64_t features;
  bool hasDoubles;
  int64_t largestKey;
  std::vector<std::optional<Target>> targets;
};
} // namespace

/// As getFloatKey.
int64_t Table::getKey(double value) const {
  const int64_t magnitude =
      hasDoubles ? std::bit_cast<int64_t>(std::abs(value))
                 : std::bit_cast<int32_t>(static_cast<float>(std::abs(value)));
  return value < 0 ? -magnitude : magnitude;
}

SmallVector<Interval> Table::partition(const Forest::Vertex &vertex, Target yes,
                                       Target no) const {
  const Test test = vertex.test;
  std::set<int64_t> keys;
  for (const double value : vertex.values)
    if (!std::isnan(value))
      keys.insert(getKey(value));
  if (test == Test::Unequal)
    std::swap(yes, no);
  SmallVector<Interval> intervals;
  const bool holdsBelow = test <= Test::Below;
  const bool holdsAbove = test == Test::AtLeast || test == Test::Above;
  auto append = [&](int64_t last, bool holds) {
    const Target target = holds ? yes : no;
    if (!intervals.empty() && intervals.back().last == last)
      return;
    if (!intervals.empty() && intervals.back().target == target)
      intervals.pop_back();
    intervals.push_back({last, target});
  };
  for (const int64_t key : keys) {
    append(key - 1, holdsBelow);
    append(key, test != Test::Below && test != Test::Above);
  }
  append(largestKey, holdsAbove && !keys.empty());
  return intervals;
}

Target Table::bisect(int64_t column, ArrayRef<Interval> intervals) {
  if (intervals.size() == 1)
    return intervals.front().target;
  const size_t half = intervals.size() / 2;
  const Target left = bisect(column, intervals.take_front(half));
  const Target right = bisect(column, intervals.drop_front(half));
  return {add(column, intervals[half - 1].last, left.place, right.place),
          std::max(left.depth, right.depth) + 1};
}

FailureOr<Target> Table::convert(size_t number, int64_t depth) {
  if (number >= targets.size())
    return node.fail("a tree refers to a node that it lacks");
  if (targets[number])
    return *targets[number];
  const Forest::Vertex &vertex = forest.vertices[number];
  if (depth == maxTreeDepth)
    return node.fail("a tree has a cycle, or is deeper than the limit of {0}",
                     maxTreeDepth);
  if (vertex.feature < 0 || vertex.feature >= features)
    return node.fail("a tree tests feature {0}, but the input has {1}",
                     vertex.feature, features);
  FailureOr<Target> yes = convert(vertex.ifTrue, depth + 1);
  FailureOr<Target> no = failed(yes) ? yes : convert(vertex.ifFalse, depth + 1);
  if (failed(no))
    return failure();
  SmallVector<Interval> intervals = partition(vertex, *yes, *no);
  const Target ofNan =
      vertex.isNanTrue || vertex.test == Test::Unequal ? *yes : *no;
  int64_t column = vertex.feature;
  if (intervals.front().target != ofNan && intervals.back().target == ofNan)
    column += features;
  else if (intervals.front().target != ofNan)
    intervals.insert(intervals.begin(), {-largestKey, ofNan});
  return targets[number].emplace(bisect(column, intervals));
}

/// Has the elementwise steps that lead to `tensor` each rounded as in FP32.
static void markExact(Value tensor) {
  llvm::SetVector<Value> sources;
  sources.insert(tensor);
  for (size_t i = 0; i < sources.size(); ++i) {
    Operation *op = sources[i].getDefiningOp();
    auto map = dyn_cast_if_present<nn::MapOp>(op);
    if (map)
      map.setMark(nn::MapOp::exactMark);
    if (map || (op && nn::isView(op)))
      sources.insert_range(op->getOperands());
  }
}

static DataType findNarrowest(ArrayRef<int64_t> values) {
  for (const DataType type : {DataType::Int8, DataType::Int16, DataType::Int32})
    if (llvm::all_of(values, [&](int64_t value) {
          return llvm::isIntN(getStoredBits(type), value);
        }))
      return type;
  return DataType::Int64;
}

static Tensor createRow(Node &node, ArrayRef<int64_t> values) {
  return node.raiseRank(node.integers(values, findNarrowest(values)), 2);
}

/// The leaf that each row reaches in each tree.
static Tensor descend(Node &node, const Table &table, Tensor features,
                      ArrayRef<int64_t> roots, int64_t depth) {
  SmallVector<Tensor> halves;
  const bool needsBoth =
      *llvm::max_element(table.columns) >= features.getShape()[1].max();
  for (const int half : llvm::seq(needsBoth ? 2 : 1)) {
    halves.push_back(node.map(features, [&](Scalars s) {
      return getFloatKey(s[0], /*isNanLeast=*/half == 0);
    }));
    markExact(halves.back().value);
  }
  Tensor keys = node.concat(halves, 1);
  Tensor columns = createRow(node, table.columns);
  Tensor thresholds =
      node.raiseRank(node.integers(table.thresholds, keys.type), 2);
  Tensor children = createRow(node, table.children);
  Tensor places = node.broadcast(node.integers(roots, DataType::Int32),
                                 {features.getShape()[0], std::ssize(roots)});
  for (int64_t level = 0; level < depth; ++level) {
    Tensor edges =
        node.map({places, node.gather(keys, 1, node.gather(columns, 1, places)),
                  node.gather(thresholds, 1, places)},
                 [](Scalars s) {
                   return (s[0].castTo(DataType::Int32) * 2) +
                          (s[1] > s[2]).castTo(DataType::Int32);
                 });
    places = node.gather(children, 1, edges);
  }
  return places;
}

/// For each tree, the one target that its leaves have, if all trees are so.
static std::optional<Shape> findOwnTargets(const Forest &forest) {
  Shape own;
  for (const size_t root : forest.roots) {
    std::set<int64_t> targets;
    llvm::SetVector<size_t> reached;
    reached.insert(root);
    for (size_t i = 0; i < reached.size(); ++i) {
      if (reached[i] >= forest.vertices.size())
        continue;
      const Forest::Vertex &vertex = forest.vertices[reached[i]];
      for (const int64_t target : llvm::make_first_range(vertex.weights))
        targets.insert(target);
      if (vertex.test != Test::Leaf)
        reached.insert_range(std::array{vertex.ifTrue, vertex.ifFalse});
    }
    if (targets.size() > 1)
      return std::nullopt;
    own.push_back(targets.empty() ? 0 : *targets.begin());
  }
  return own;
}

FailureOr<ForestSums> importer::walkForest(Node &node, const Forest &forest,
                                           Tensor features) {
  const bool hasDoubles = features.type == DataType::Float64;
  double largest = 0;
  for (const Forest::Vertex &vertex : forest.vertices)
    for (const auto &[target, weight] : vertex.weights) {
      if (target < 0 || target >= forest.targets || !std::isfinite(weight))
        return node.fail("a leaf has a weight of {0} for target {1}, of {2}",
                         weight, target, forest.targets);
      largest = std::max(largest, std::abs(weight));
    }
  if (forest.roots.empty() || forest.targets < 1 ||
      forest.targets > maxElements / (std::ssize(forest.vertices) + 1))
    return node.fail("it has no trees, or too few or too many targets");
  int exponent = 0;
  std::frexp(largest, &exponent);
  const double unit =
      std::ldexp(1.0, std::max(exponent, -60) - (hasDoubles ? 44 : 30));
  // What a leaf gives a target for which it has no weight.
  const bool sums = forest.combiner == nn::Combiner::Sum;
  int64_t neutral = 0;
  if (!sums)
    neutral = llvm::maxIntN(hasDoubles ? 64 : 32) *
              (forest.combiner == nn::Combiner::Max ? -1 : 1);

  const std::optional<Shape> ownTargets = findOwnTargets(forest);
  const int64_t width = ownTargets ? 1 : forest.targets;
  Table table(node, forest, features.getShape()[1].max(), hasDoubles);
  std::map<Shape, int64_t> leaves;
  Shape weights;
  for (auto [number, vertex] : llvm::enumerate(forest.vertices)) {
    if (vertex.test != Test::Leaf)
      continue;
    Shape row(width, neutral);
    for (const auto &[target, weight] : vertex.weights)
      row[ownTargets ? 0 : target] = std::llround(weight / unit);
    const auto [leaf, isNew] = leaves.try_emplace(row, leaves.size());
    if (isNew) {
      table.add(0, 0, leaf->second, leaf->second);
      weights.append(row);
    }
    table.setLeaf(number, leaf->second);
  }
  Shape roots;
  int64_t depth = 0;
  for (const size_t root : forest.roots) {
    FailureOr<Target> top = table.convert(root);
    if (failed(top))
      return failure();
    roots.push_back(top->place);
    depth = std::max(depth, top->depth);
  }

  Tensor places = descend(node, table, features, roots, depth);
  Tensor reached = node.gather(
      node.reshape(createRow(node, weights), {1, std::ssize(leaves), width}), 1,
      node.splitAxis(places, 1, {std::ssize(roots), 1}));
  reached = node.castTo(reached, DataType::Int64);
  if (ownTargets && forest.targets > 1)
    reached =
        node.map({reached, node.alongAxis(createRow(node, *ownTargets), 1, 3),
                  node.iota(forest.targets)},
                 [&](Scalars s) {
                   return select(s[1].castTo(DataType::Int64) == s[2], s[0],
                                 s[0].getInteger(neutral));
                 });
  Tensor counts = node.squeeze(node.reduce(reached, forest.combiner, 1), 1);
  if (!sums)
    counts = node.map(counts, [&](Scalars s) {
      return select(s[0] == s[0].getInteger(neutral), 0, s[0]);
    });
  return ForestSums{counts, unit};
}

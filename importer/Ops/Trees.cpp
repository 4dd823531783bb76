//===- Trees.cpp - Reads ai.onnx.ml's tree ensembles ----------------------===//

#include "importer/Ops/Forest.h"
#include "importer/Ops/Formulas.h"
#include "importer/Ops/Scores.h"

#include <cfloat>
#include <cmath>
#include <set>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using Test = Forest::Test;

/// A list with an entry for each of `count` things. An optional one is all 0.
static Shape readColumn(Node &node, const Twine &name, size_t count,
                        bool isOptional = false) {
  Shape column = node.getInts(node.findAttribute(name)).value_or(Shape());
  if (column.size() != count && !(isOptional && column.empty()))
    (void)node.fail("attribute '{0}' has {1} entries, but must have {2}",
                    name.str(), column.size(), count);
  column.resize(count);
  return column;
}

/// What both forms of an ensemble say of each node's test.
static void readTests(Node &node, StringRef thresholdsName, Forest &forest) {
  node.ignore({"nodes_hitrates", "nodes_hitrates_as_tensor"});
  const size_t count = forest.vertices.size();
  const std::vector<double> thresholds = node.getReals(thresholdsName);
  if (thresholds.size() != count)
    (void)node.fail("attribute '{0}' has {1} entries, but must have {2}",
                    thresholdsName, thresholds.size(), count);
  for (auto [vertex, threshold, feature, isNanTrue] :
       llvm::zip(forest.vertices, thresholds,
                 readColumn(node, "nodes_featureids", count),
                 readColumn(node, "nodes_missing_value_tracks_true", count,
                            /*isOptional=*/true))) {
    vertex.values = {threshold};
    vertex.feature = feature;
    vertex.isNanTrue = isNanTrue != 0;
  }
}

/// The older form, in which nodes are numbered within their trees. `kind`
/// starts the names of the leaves' attributes.
static FailureOr<Forest> readNumberedTrees(Node &node, StringRef kind) {
  static constexpr auto tests = std::to_array<StringRef>(
      {"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ",
       "BRANCH_NEQ", "BRANCH_MEMBER", "LEAF"});
  Forest forest;
  for (const StringRef mode : node.getStrings("nodes_modes")) {
    if (!llvm::is_contained(tests, mode))
      return node.fail("a node has the unknown mode {0}", quote(mode));
    forest.vertices.push_back(
        {static_cast<Test>(llvm::find(tests, mode) - tests.begin())});
  }
  readTests(node, "nodes_values", forest);
  const size_t count = forest.vertices.size();
  const Shape trees = readColumn(node, "nodes_treeids", count);
  std::map<std::pair<int64_t, int64_t>, size_t> numbers;
  std::set<int64_t> seen;
  for (auto [number, tree, id] :
       llvm::enumerate(trees, readColumn(node, "nodes_nodeids", count))) {
    numbers[{tree, id}] = number;
    if (seen.insert(tree).second)
      forest.roots.push_back(number);
  }
  auto find = [&](int64_t tree, int64_t id) {
    const auto found = numbers.find({tree, id});
    return found == numbers.end() ? count : found->second;
  };
  for (auto [vertex, tree, ifTrue, ifFalse] : llvm::zip(
           forest.vertices, trees, readColumn(node, "nodes_truenodeids", count),
           readColumn(node, "nodes_falsenodeids", count))) {
    vertex.ifTrue = find(tree, ifTrue);
    vertex.ifFalse = find(tree, ifFalse);
  }

  const std::vector<double> weights =
      node.getReals(kind == "class" ? "class_weights" : "target_weights");
  auto readLeaves = [&](StringRef suffix) {
    return readColumn(node, kind + suffix, weights.size());
  };
  for (auto [weight, tree, id, target] :
       llvm::zip(weights, readLeaves("_treeids"), readLeaves("_nodeids"),
                 readLeaves("_ids"))) {
    const size_t number = find(tree, id);
    if (number == count)
      return node.fail("a weight is for node {0} of tree {1}, which it lacks",
                       id, tree);
    if (forest.vertices[number].test == Test::Leaf)
      forest.vertices[number].weights[target] += weight;
  }
  return forest;
}

/// `bases` has a number for each target, or none.
static FailureOr<Tensor> toScores(Node &node, const ForestSums &sums,
                                  DataType type, double factor,
                                  std::vector<double> bases) {
  const int64_t targets = sums.counts.getShape()[1].max();
  if (!bases.empty() && std::ssize(bases) != targets)
    return node.fail("it has {0} base values for {1} targets", bases.size(),
                     targets);
  bases.resize(targets);
  return node.mapUnrounded(
      {sums.counts, node.reals(bases, type)}, [&](Scalars s) {
        return (s[0].castTo(type) * (sums.unit * factor)) + s[1];
      });
}

/// `aggregate` is a code of TreeEnsemble's.
static LogicalResult setRegression(Node &node, Forest &forest,
                                   int64_t aggregate, PostTransform transform,
                                   DataType type) {
  if (aggregate >= 2)
    forest.combiner = aggregate == 2 ? nn::Combiner::Min : nn::Combiner::Max;
  forest.targets = node.getInt("n_targets", 1);
  FailureOr<Tensor> x = readFeatures(node, /*keepsDoubles=*/true);
  if (failed(x))
    return failure();
  FailureOr<ForestSums> sums = walkForest(node, forest, *x);
  if (failed(sums))
    return failure();
  FailureOr<Tensor> scores = toScores(
      node, *sums, x->type,
      aggregate == 0 ? 1 / static_cast<double>(forest.roots.size()) : 1,
      node.getReals("base_values"));
  if (failed(scores))
    return failure();
  return node.setOutput(
      node.castTo(transformScores(node, *scores, transform), type));
}

static LogicalResult convertRegressor(Node &node) {
  FailureOr<Forest> forest = readNumberedTrees(node, "target");
  if (failed(forest))
    return failure();
  const StringRef aggregate =
      node.getChoice("aggregate_function", {"SUM", "AVERAGE", "MIN", "MAX"});
  static constexpr auto codes =
      std::to_array<StringRef>({"AVERAGE", "SUM", "MIN", "MAX"});
  return setRegression(node, *forest,
                       llvm::find(codes, aggregate) - codes.begin(),
                       readPostTransform(node), DataType::Float32);
}

static LogicalResult convertClassifier(Node &node) {
  node.beginOutput(node.getNumOutputs() - 1);
  FailureOr<Forest> forest = readNumberedTrees(node, "class");
  FailureOr<Tensor> labels = readLabels(node, "classlabels_int64s");
  FailureOr<Tensor> x = readFeatures(node, /*keepsDoubles=*/true);
  if (failed(forest) || failed(labels) || failed(x))
    return failure();
  const PostTransform transform = readPostTransform(node);
  std::vector<double> bases = node.getReals("base_values");
  forest->targets = labels->getNumElements().max();

  // Exporters give two classes one score, which is that of the second.
  std::set<int64_t> scored;
  bool isShare = transform == PostTransform::None;
  for (const Forest::Vertex &vertex : forest->vertices)
    for (const auto &[target, weight] : vertex.weights) {
      scored.insert(target);
      isShare &= weight >= 0;
    }
  const bool isBinary = forest->targets == 2 && scored.size() == 1;
  if (isBinary) {
    forest->targets = 1;
    bases.resize(std::min<size_t>(bases.size(), 1));
    for (Forest::Vertex &vertex : forest->vertices)
      if (!vertex.weights.empty())
        vertex.weights = {{0, vertex.weights.begin()->second}};
  }
  FailureOr<ForestSums> sums = walkForest(node, *forest, *x);
  if (failed(sums))
    return failure();
  FailureOr<Tensor> scores = toScores(node, *sums, x->type, 1, bases);
  if (failed(scores))
    return failure();

  bases.resize(forest->targets);
  // Shares that were rounded to floats may sum to a little over a half at a
  // tie.
  if (isBinary && isShare)
    bases.front() -= 0.5 + FLT_EPSILON;
  Tensor margins = node.add(
      sums->counts, node.integers(llvm::map_to_vector(bases, [&](double base) {
        return static_cast<int64_t>(
            std::clamp(base / sums->unit, -0x1p62, 0x1p62));
      })));
  Tensor best = isBinary ? node.map(margins,
                                    [](Scalars s) {
                                      return (s[0] > 0).castTo(DataType::Int64);
                                    })
                         : findLargest(node, margins, 1);
  if (isBinary)
    scores = addFirstClass(node, *scores, isShare ? 1 : 0);
  return setClassOutputs(node, *labels, best,
                         node.castTo(transformScores(node, *scores, transform),
                                     DataType::Float32));
}

static LogicalResult convertEnsemble(Node &node) {
  Forest forest;
  const std::vector<double> members = node.getReals("membership_values");
  for (const double mode : node.getReals("nodes_modes")) {
    if (!(mode >= 0 && mode < llvm::to_underlying(Test::Leaf)))
      return node.fail("a node has the unknown mode {0}", mode);
    forest.vertices.push_back({static_cast<Test>(mode)});
  }
  readTests(node, "nodes_splits", forest);
  const size_t count = forest.vertices.size();
  const std::vector<double> weights = node.getReals("leaf_weights");
  // The leaves follow the nodes.
  auto find = [&](int64_t id, int64_t isLeaf) -> size_t {
    if (static_cast<size_t>(id) >= (isLeaf != 0 ? weights.size() : count))
      return SIZE_MAX;
    return id + (isLeaf != 0 ? count : 0);
  };
  ArrayRef<double> sets = members;
  for (auto [vertex, ifTrue, isTrueLeaf, ifFalse, isFalseLeaf] :
       llvm::zip(forest.vertices, readColumn(node, "nodes_truenodeids", count),
                 readColumn(node, "nodes_trueleafs", count),
                 readColumn(node, "nodes_falsenodeids", count),
                 readColumn(node, "nodes_falseleafs", count))) {
    vertex.ifTrue = find(ifTrue, isTrueLeaf);
    vertex.ifFalse = find(ifFalse, isFalseLeaf);
    if (vertex.test != Test::Member)
      continue;
    vertex.values = sets.take_until([](double x) { return std::isnan(x); });
    sets = sets.drop_front(std::min(vertex.values.size() + 1, sets.size()));
  }
  for (auto [weight, target] :
       llvm::zip(weights, readColumn(node, "leaf_targetids", weights.size())))
    forest.vertices.push_back({.weights = {{target, weight}}});
  for (const int64_t root : node.getInts("tree_roots").value_or(Shape()))
    forest.roots.push_back(find(root, 0));
  const int64_t aggregate = node.getInt("aggregate_function", 1);
  const int64_t transform = node.getInt("post_transform", 0);
  if (aggregate < 0 || aggregate > 3 || transform < 0 ||
      transform > llvm::to_underlying(PostTransform::Probit))
    return node.fail("its aggregate function or its transform is unknown");
  return setRegression(node, forest, aggregate,
                       static_cast<PostTransform>(transform),
                       node.getInput().type);
}

std::vector<Converter> importer::getTreesConverters() {
  using namespace operands;
  return {
      {"TreeEnsemble", 5, {real}, convertEnsemble, "", mlDomain},
      {"TreeEnsembleClassifier", 1, {number}, convertClassifier, "", mlDomain},
      {"TreeEnsembleRegressor", 1, {number}, convertRegressor, "", mlDomain},
  };
}

//===- Einsum.cpp - Einstein sums, as matrix products ---------------------===//

#include "dialect/NN/IR/Constants.h"
#include "importer/Convert/Node.h"

#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

namespace {

/// One character for each axis. The axes under an ellipsis get the characters
/// from 1 up, counted from the last, which no letter can be.
using Labels = std::string;
using Sizes = std::map<char, Extent>;

struct Term {
  Tensor tensor;
  Labels labels;
};

struct Equation {
  SmallVector<Term> inputs;
  Labels output;
  Sizes sizes;
};

} // namespace

static Labels keepIf(StringRef labels, function_ref<bool(char)> predicate) {
  Labels kept;
  llvm::copy_if(labels, std::back_inserter(kept), predicate);
  return kept;
}

static Extents getSizes(StringRef labels, const Sizes &sizes) {
  return Extents(
      llvm::map_range(labels, [&](char label) { return sizes.at(label); }));
}

/// Reads one term, in which an ellipsis stands for `unnamed` axes.
static std::optional<Labels> parseLabels(StringRef text, int64_t unnamed) {
  auto [before, after] = text.split("...");
  if (!llvm::all_of(before, llvm::isAlpha) ||
      !llvm::all_of(after, llvm::isAlpha))
    return std::nullopt;
  Labels labels = before.str();
  if (text.contains("..."))
    for (int64_t axis = unnamed; axis > 0; --axis)
      labels += static_cast<char>(axis);
  return labels + after.str();
}

/// Adds an input, whose sizes must broadcast with those of the same label.
static bool addInput(Equation &equation, StringRef text, Tensor input) {
  std::optional<Labels> labels =
      parseLabels(text, input.getRank() - llvm::count_if(text, llvm::isAlpha));
  if (!labels || std::ssize(*labels) != input.getRank())
    return false;
  for (auto [label, size] : llvm::zip(*labels, input.getShape())) {
    Extent &known = equation.sizes.try_emplace(label, size).first->second;
    if (known == 1)
      known = size;
    if ((size != 1 && size != known) ||
        size != input.getShape()[labels->find(label)])
      return false;
  }
  equation.inputs.push_back({input, *labels});
  return true;
}

static FailureOr<Equation> readEquation(Node &node) {
  StringRef given = node.getString("equation");
  std::string text = keepIf(given, [](char c) { return c != ' '; });
  auto [left, right] = StringRef(text).split("->");
  SmallVector<StringRef> terms;
  left.split(terms, ',');
  if (terms.size() != node.getInputs().size())
    return node.fail("equation {0} does not have {1} inputs", quote(given),
                     node.getInputs().size());
  Equation equation;
  for (auto [term, input] : llvm::zip(terms, node.getInputs()))
    if (!addInput(equation, term, input))
      return node.fail("term {0} does not fit an input of shape {1}",
                       quote(term), formatList(input.getShape()));

  std::string implied = "...";
  int64_t unnamed = 0;
  for (char label : llvm::make_first_range(equation.sizes)) {
    if (!llvm::isAlpha(label))
      ++unnamed;
    else if (left.count(label) == 1)
      implied += label;
  }
  std::optional<Labels> output =
      parseLabels(left.size() == text.size() ? implied : right, unnamed);
  if (!output || !llvm::all_of(*output, [&](char label) {
        return equation.sizes.contains(label) &&
               llvm::count(*output, label) == 1;
      }))
    return node.fail("{0} is no valid output term", quote(right));
  equation.output = *output;
  if (failed(node.check(checkShape(getSizes(*output, equation.sizes)))))
    return failure();
  return equation;
}

/// Orders a term's axes as `order`, which may name others too.
static Tensor arrange(Node &node, const Term &term, StringRef order) {
  Shape permutation;
  for (char label : order)
    if (size_t axis = term.labels.find(label); axis != Labels::npos)
      permutation.push_back(static_cast<int64_t>(axis));
  return node.transpose(term.tensor, permutation);
}

static Term dropAxes(Node &node, Term term, ArrayRef<int64_t> axes) {
  for (int64_t axis : llvm::reverse(axes))
    term.labels.erase(axis, 1);
  return {node.squeeze(term.tensor, axes), term.labels};
}

/// Drops axes of size 1, which does away with broadcasting, and takes the
/// diagonal wherever a label repeats.
static Term simplify(Node &node, const Term &term) {
  Shape units;
  for (int64_t axis : llvm::seq(term.tensor.getRank()))
    if (term.tensor.getShape()[axis] == 1)
      units.push_back(axis);
  auto [x, labels] = dropAxes(node, term, units);
  for (int64_t axis = std::ssize(labels) - 1; axis > 0; --axis) {
    auto first = static_cast<int64_t>(labels.find(labels[axis]));
    if (first == axis)
      continue;
    int64_t size = node.requireFixed(x.getShape()[axis]);
    x = node.mergeAxes(node.moveAxis(x, axis, first + 1), first);
    x = node.slice(x, first, 0, size, size + 1);
    labels.erase(axis, 1);
  }
  return {x, labels};
}

static Term sumAllBut(Node &node, const Term &term, StringRef needed) {
  Shape axes;
  for (int64_t axis : llvm::seq(term.tensor.getRank()))
    if (!needed.contains(term.labels[axis]))
      axes.push_back(axis);
  return dropAxes(
      node, {node.reduce(term.tensor, nn::Combiner::Sum, axes), term.labels},
      axes);
}

/// Multiplies two terms, and sums over the labels that are not `needed`.
static FailureOr<Term> contract(Node &node, Term x, Term y, StringRef needed,
                                const Sizes &sizes) {
  x = sumAllBut(node, x, needed.str() + y.labels);
  y = sumAllBut(node, y, needed.str() + x.labels);
  auto inX = [&](char label) { return llvm::is_contained(x.labels, label); };
  auto inY = [&](char label) { return llvm::is_contained(y.labels, label); };
  Labels rows = keepIf(x.labels, std::not_fn(inY));
  Labels columns = keepIf(y.labels, std::not_fn(inX));
  Labels batch = keepIf(x.labels, [&](char label) {
    return inY(label) && needed.contains(label);
  });
  Labels summed =
      keepIf(x.labels, [&](char label) { return !needed.contains(label); });
  Labels result = batch + rows + columns;
  if (failed(node.check(checkShape(getSizes(result, sizes)))))
    return failure();

  // Views a term with the batch's axes, and then one axis for each group.
  auto view = [&](const Term &term, ArrayRef<Labels> groups) {
    Extents shape = getSizes(batch, sizes);
    for (const Labels &group : groups)
      shape.push_back(multiplyAll(getSizes(group, sizes)));
    return node.reshape(arrange(node, term, batch + llvm::join(groups, "")),
                        shape);
  };
  Tensor product;
  if (summed.empty() || !areAlike(x.tensor.type, DataType::Float32)) {
    product = node.multiply(view(x, {rows, "", summed}),
                            view(y, {"", columns, summed}));
    product = node.reduce(product, nn::Combiner::Sum, product.getRank() - 1);
  } else {
    bool transposed = llvm::is_contained(summed, y.labels.back());
    Tensor lhs = view(x, {rows, summed});
    Tensor rhs =
        transposed ? view(y, {columns, summed}) : view(y, {summed, columns});
    product = node.matmul(lhs, rhs, transposed);
  }
  return Term{node.reshape(product, getSizes(result, sizes)), result};
}

static LogicalResult convertEinsum(Node &node) {
  FailureOr<Equation> equation = readEquation(node);
  if (failed(equation))
    return failure();
  SmallVector<Term> &terms = equation->inputs;
  // A weight belongs on the right of a product, where it is packed.
  if (terms.size() > 1 && nn::ConstantData::of(terms[0].tensor.value))
    std::swap(terms[0], terms[1]);
  for (Term &term : terms)
    term = simplify(node, term);

  FailureOr<Term> total = terms.front();
  for (size_t next = 1; next < terms.size(); ++next) {
    Labels needed = equation->output;
    for (const Term &later : llvm::drop_begin(terms, next + 1))
      needed += later.labels;
    total = contract(node, *total, terms[next], needed, equation->sizes);
    if (failed(total))
      return failure();
  }
  Term result = sumAllBut(node, *total, equation->output);
  return node.setOutput(
      node.reshape(arrange(node, result, equation->output),
                   getSizes(equation->output, equation->sizes)));
}

std::vector<Converter> importer::getEinsumConverters() {
  using namespace operands;
  return {{"Einsum", 12, {many(number)}, convertEinsum}};
}

//===- SizeRules.cpp - What a graph needs of the sizes that vary ----------===//

#include "importer/Fold/SizeRules.h"
#include "dialect/NN/IR/Origin.h"
#include "importer/Tensor.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

void SizeRules::requireAtLeast(Location where, const Extent &length,
                               const Extent &least) {
  const Extent slack = length - least;
  if (slack.min() < 0 && llvm::none_of(rules, [&](const SizeRule &rule) {
        return rule.slack == slack;
      }))
    rules.push_back({slack, nn::Origin::of(where).node.str()});
}

void SizeRules::requireEqual(Location where, const Extent &x, const Extent &y) {
  if (x == y)
    return;
  // A size that the caller gives would then have one value, but data may give
  // just that.
  const SmallVector<int64_t> used = (x - y).listSizes();
  if ((!x.isFixed() && !y.isFixed()) ||
      (!used.empty() && used.back() >= firstFound)) {
    requireAtLeast(where, x, y);
    requireAtLeast(where, y, x);
  } else if (problems.empty()) {
    problems.push_back(llvm::formatv(
        "node {0}: it needs {1} to be {2}, so that size cannot vary; fix it "
        "with --dim, or export the model with that size open throughout",
        quote(nn::Origin::of(where).node), x.isFixed() ? y : x,
        x.isFixed() ? x : y));
  }
}

std::vector<std::string> SizeRules::finish(Signature &signature) {
  signature.rules = rules;
  if (problems.empty())
    if (llvm::Error error = signature.checkSizes(signature.getLargestSizes()))
      problems.push_back("with every size at its bound, " +
                         toString(std::move(error)));
  return problems;
}

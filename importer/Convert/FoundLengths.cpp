//===- FoundLengths.cpp - Lengths that depend on the data -----------------===//

#include "importer/Convert/FoundLengths.h"
#include "importer/Importer.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

std::optional<int64_t> FoundLengths::getBound(const std::string &name,
                                              std::optional<int64_t> ofGraph) {
  names.insert(name);
  auto given = bounds.find(name);
  if (given == bounds.end() && !ofGraph)
    given = bounds.find(anyLengthName.str());
  if (given == bounds.end())
    return ofGraph;
  return std::min(given->second, ofGraph.value_or(maxElements));
}

std::optional<Extent> FoundLengths::add(TensorBuilder &b,
                                        const std::string &name, Tensor count,
                                        std::optional<int64_t> bound) {
  const int64_t number = std::ssize(sizes);
  auto find = [&](Tensor value) {
    return nn::FindOp::create(b, value.value.getType(), value.value, number);
  };
  if (!bound) {
    open.emplace_back(name, find(count));
    return std::nullopt;
  }
  find(b.map(count, [&](Scalars s) {
    Scalar size = guard(s[0] >= 0, s[0], 0, nn::Fault::SizeOutOfRange);
    return guard(size <= size.getInteger(*bound), size, 0,
                 nn::Fault::BoundExceeded);
  }));
  b.rules->firstFound = std::min(b.rules->firstFound, number);
  sizes.push_back({name, 0, *bound, /*isFound=*/true});
  return Extent::ofSize(number, 0, *bound);
}

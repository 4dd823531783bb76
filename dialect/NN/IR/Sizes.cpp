//===- Sizes.cpp - The sizes of one call ----------------------------------===//

#include "dialect/NN/IR/TensorSpec.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;

TensorSpec TensorSpec::at(ArrayRef<int64_t> sizes) const {
  TensorSpec fixed{name, type, shape};
  for (auto [size, extent] : zip(fixed.shape, extents))
    size = extent.evaluate(sizes);
  return fixed;
}

TensorSpec TensorSpec::atOnePosition() const {
  TensorSpec one{name, type, shape};
  for (auto [size, extent] : zip(one.shape, extents))
    size = extent.isFixed() ? size : 1;
  return one;
}

std::vector<int64_t>
TensorSpec::orderByPosition(ArrayRef<int64_t> sizes) const {
  const std::vector<int64_t> lengths = at(sizes).shape;
  auto axes = filter_to_vector(seq(extents.size()),
                               [&](size_t axis) { return lengths[axis] != 1; });
  sort(axes, [&](size_t left, size_t right) {
    return std::pair(extents[left].isFixed(), left) <
           std::pair(extents[right].isFixed(), right);
  });
  if (is_sorted(axes))
    return {};
  std::vector<int64_t> offsets = {0};
  for (const size_t axis : axes) {
    const int64_t stride = product_of(ArrayRef(lengths).drop_front(axis + 1));
    for (const int64_t outer : std::exchange(offsets, {}))
      for (const int64_t index : seq(lengths[axis]))
        offsets.push_back(outer + (index * stride));
  }
  return offsets;
}

ArrayRef<char> TensorSpec::sortByPosition(ArrayRef<char> bytes,
                                          ArrayRef<int64_t> sizes,
                                          std::vector<char> &storage) const {
  const std::vector<int64_t> offsets = orderByPosition(sizes);
  if (offsets.empty())
    return bytes;
  const int64_t width = getInfo(type).bytes;
  storage.clear();
  for (const int64_t offset : offsets)
    append_range(storage, bytes.slice(offset * width, width));
  return storage;
}

Signature Signature::at(ArrayRef<int64_t> given) const {
  Signature fixed{inputs, outputs};
  for (TensorSpec &tensor : concat<TensorSpec>(fixed.inputs, fixed.outputs))
    tensor = tensor.at(given);
  return fixed;
}

std::vector<int64_t> Signature::getLargestSizes() const {
  const auto largest = map_range(sizes, std::mem_fn(&VaryingSize::max));
  return {largest.begin(), largest.end()};
}

std::vector<std::string> Signature::getSizeNames() const {
  const auto names = map_range(sizes, std::mem_fn(&VaryingSize::name));
  return {names.begin(), names.end()};
}

size_t Signature::countGivenSizes() const {
  return count_if(sizes, std::not_fn(&VaryingSize::isFound));
}

std::vector<SizeRule>
Signature::getRulesAt(std::optional<int64_t> found) const {
  std::vector<SizeRule> due;
  copy_if(rules, std::back_inserter(due), [&](const SizeRule &rule) {
    const SmallVector<int64_t> used = rule.slack.listSizes();
    return used.empty() || !sizes[used.back()].isFound ? !found
                                                       : found == used.back();
  });
  return due;
}

Error Signature::checkSizes(ArrayRef<int64_t> given) const {
  SmallVector<std::string> described;
  for (auto [size, value] : zip(sizes, given.take_front(countGivenSizes()))) {
    if (value < size.min || value > size.max)
      return createStringError(
          formatv("size '{0}' is {1}, but the model is built for {2} to {3}",
                  size.name, value, size.min, size.max));
    described.push_back(formatv("'{0}' = {1}", size.name, value));
  }
  for (const SizeRule &rule : getRulesAt(std::nullopt))
    if (rule.slack.evaluate(given) < 0)
      return createStringError(formatv(
          "node '{0}' cannot run with {1}: it needs {2} >= 0", rule.node,
          join(described, " and "), rule.slack.str(getSizeNames())));
  return Error::success();
}

Expected<std::vector<int64_t>>
Signature::findSizes(ArrayRef<std::vector<int64_t>> shapes) const {
  std::vector<int64_t> found = getLargestSizes();
  std::vector<const TensorSpec *> sources(sizes.size());
  for (auto [input, shape] : zip_equal(inputs, shapes))
    for (auto [extent, length] : zip(input.extents, shape)) {
      const std::optional<int64_t> number = extent.getSizeNumber();
      if (!number)
        continue;
      if (sources[*number] && found[*number] != length)
        return createStringError(
            formatv("size '{0}' is {1} in input '{2}', but {3} in '{4}'",
                    sizes[*number].name, found[*number], sources[*number]->name,
                    length, input.name));
      found[*number] = length;
      sources[*number] = &input;
    }
  if (Error error = checkSizes(found))
    return error;
  return found;
}

//===- Matching.cpp - Which array feeds an input, and how it is cut -------===//

#include "data/Arrays/Matching.h"

#include "data/Messages.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

using importer::DeclaredInput;
using Dim = DeclaredInput::Dim;

std::shared_ptr<const Array> eval::findArray(const ArrayList &arrays,
                                             StringRef name) {
  auto found = find_if(
      arrays, [&](const auto &array) { return array->getName() == name; });
  return found == arrays.end() ? nullptr : *found;
}

static Expected<ArrayList> findInputArrays(const ArrayList &arrays,
                                           ArrayRef<DeclaredInput> inputs,
                                           const StateNames &states) {
  ArrayList found;
  ArrayList candidates = arrays;
  SmallVector<size_t> required;
  SmallVector<std::string> missing;
  for (const DeclaredInput &input : inputs) {
    found.push_back(findArray(arrays, input.name));
    if (states.contains(input.name) ||
        (input.name == seedName && inputs.size() > 1)) {
      llvm::erase(candidates, found.back());
      continue;
    }
    required.push_back(found.size() - 1);
    if (!found.back())
      missing.push_back("'" + input.name + "'");
  }
  if (missing.empty())
    return found;

  llvm::erase(candidates, findArray(arrays, labelsName));
  if (required.size() == 1 && candidates.size() == 1) {
    found[required.front()] = candidates.front();
    return found;
  }

  auto present = map_to_vector(arrays, [](const auto &array) {
    StringRef name = array->getName();
    return name.empty() ? "one array with no name" : ("'" + name + "'").str();
  });
  return createStringError(
      formatv("no array for input{0} {1}; the file holds {2}. Save an .npz "
              "with one array for each input, under the input's name",
              missing.size() == 1 ? "" : "s", join(missing, ", "),
              join(present, ", ")));
}

namespace {
struct Cut {
  int64_t samples;
  std::vector<int64_t> shape;
};
} // namespace

static bool isNamedAsLength(const Dim &dim) {
  return any_of(std::array{"seq", "time", "frame", "token", "step", "length"},
                [&](StringRef word) {
                  return StringRef(dim.name).contains_insensitive(word);
                });
}

static bool firstAxisCountsSamples(ArrayRef<Dim> dims) {
  return !dims.empty() && dims.front().size.value_or(1) == 1 &&
         !(dims.front().varies && isNamedAsLength(dims.front()));
}

bool eval::fitsDims(ArrayRef<int64_t> shape, ArrayRef<Dim> dims) {
  return std::ranges::equal(shape, dims, [](int64_t size, const Dim &dim) {
    return dim.size.value_or(size) == size;
  });
}

/// Cuts an array by its rank; absent if the samples then do not fit `dims`.
static std::optional<Cut> cutByRank(ArrayRef<int64_t> shape, ArrayRef<Dim> dims,
                                    bool mayLackBatch) {
  Cut cut{1, shape.vec()};
  if (shape.size() == dims.size() + 1)
    cut = {shape.front(), shape.drop_front().vec()};
  else if (firstAxisCountsSamples(dims) && shape.size() == dims.size())
    std::swap(cut.samples, cut.shape.front());
  else if (firstAxisCountsSamples(dims) && mayLackBatch)
    cut.shape.insert(cut.shape.begin(), 1);
  return fitsDims(cut.shape, dims) ? std::optional(cut) : std::nullopt;
}

static std::string formatDim(const Dim &dim) {
  if (dim.size)
    return itostr(*dim.size);
  return dim.name.empty() ? "?" : dim.name;
}

/// Says how to transpose the array, if moving its channels would make it fit.
static std::optional<std::string> adviseLayout(ArrayRef<int64_t> shape,
                                               ArrayRef<Dim> dims) {
  // Pictures come first, then signals and volumes.
  for (StringRef space : {"HW", "W", "DHW"}) {
    const size_t axes = space.size() + 1;
    if (shape.size() < axes || dims.size() < std::max<size_t>(axes, 3))
      continue;
    std::vector<int64_t> forward = shape.vec(), back = shape.vec();
    std::rotate(forward.end() - axes, forward.end() - 1, forward.end());
    std::rotate(back.end() - axes, back.end() - axes + 1, back.end());
    const std::string last = formatv("channels-last (N{0}C)", space);
    const std::string first = formatv("channels-first (NC{0})", space);
    const bool fitsBack = cutByRank(back, dims, true).has_value();
    // Where either move fits, the channels are the shorter axis.
    if (cutByRank(forward, dims, true) &&
        (!fitsBack || shape.back() < shape[shape.size() - axes]))
      return formatv("it looks {0} where the model is {1}: save "
                     "numpy.moveaxis(array, -1, -{2})",
                     last, first, axes);
    if (fitsBack)
      return formatv("it looks {0} where the model is {1}: save "
                     "numpy.moveaxis(array, -{2}, -1)",
                     first, last, axes);
  }
  return std::nullopt;
}

static std::string adviseShape(ArrayRef<Dim> dims) {
  SmallVector<std::string> sizes = {"samples"};
  append_range(sizes, map_range(dims.drop_front(firstAxisCountsSamples(dims)),
                                formatDim));
  return "expected " + formatTuple(sizes);
}

static Expected<TensorSpec> readSpec(const Array &array) {
  Expected<TensorSpec> spec = array.getSpec();
  if (!spec)
    return addContext(describeArray(array.getName()), spec.takeError());
  return spec;
}

static Expected<Feed> matchInput(const std::shared_ptr<const Array> &array,
                                 const DeclaredInput &input, bool isPart,
                                 bool isStreamed) {
  Expected<TensorSpec> spec = readSpec(*array);
  if (!spec)
    return spec.takeError();
  std::string found =
      describeArray(spec->name) + " has shape " + formatShape(spec->shape);
  if (!input.dims)
    return createStringError(
        formatv("{0}, but the model leaves the rank of input '{1}' open, so "
                "the axis of samples is unclear; give the shape with --shape",
                found, input.name));

  ArrayRef<Dim> dims = *input.dims;
  const bool isFixed = all_of(dims.drop_front(!dims.empty()),
                              [](const Dim &dim) { return dim.size; });
  std::optional<Cut> cut = cutByRank(spec->shape, dims, isPart || isFixed);
  // A file of a folder is one sample, if its first axis may vary.
  if (isPart && !dims.empty() && !dims.front().size &&
      fitsDims(spec->shape, dims) &&
      (dims.front().varies || (!isStreamed && isNamedAsLength(dims.front()))))
    cut = {1, spec->shape};
  if (!cut)
    return createStringError(
        formatv("{0}, which does not fit input '{1}' of shape {2}; {3}", found,
                input.name, formatTuple(map_to_vector(dims, formatDim)),
                adviseLayout(spec->shape, dims).value_or(adviseShape(dims))));
  if (cut->samples == 0)
    return createStringError(found + ", so it holds no samples");
  Feed feed{array, cut->samples, {spec->name, spec->type, cut->shape}};
  for (const int64_t sample : seq(std::ssize(array->getSampleShapes())))
    if (const std::vector<int64_t> shape = feed.getShape(sample);
        !fitsDims(shape, dims))
      return createStringError(
          formatv("sample {0} has shape {1}, which does not fit input '{2}' of "
                  "shape {3}",
                  sample, formatShape(shape), input.name,
                  formatTuple(map_to_vector(dims, formatDim))));
  return feed;
}

Expected<Feed> eval::matchLabels(const std::shared_ptr<const Array> &array,
                                 int64_t samples,
                                 const std::optional<TokenLayout> &tokens) {
  Expected<TensorSpec> spec = readSpec(*array);
  if (!spec)
    return spec.takeError();
  if (spec->getNumElements() == samples &&
      (samples == 1 || is_contained(spec->shape, samples)))
    return Feed{array, samples, {spec->name, spec->type, {}}};
  if (tokens && spec->getNumElements() == samples * tokens->getRows() &&
      spec->shape.back() == tokens->positions)
    return Feed{array, samples, {spec->name, spec->type, {tokens->getRows()}}};
  std::string advice;
  if (tokens)
    advice = ", and one id for each position " +
             formatShape({samples, tokens->getRows()});
  else if (spec->shape.size() == 2 && spec->shape.front() == samples)
    advice = "; if it is one-hot, save labels.argmax(-1)";
  return createStringError(formatv(
      "{0} has shape {1}, but one class index for each sample makes {2}{3}",
      describeArray(spec->name), formatShape(spec->shape), formatShape(samples),
      advice));
}

Expected<Feeds> eval::matchArrays(const ArrayList &arrays,
                                  ArrayRef<DeclaredInput> inputs,
                                  const StateNames &states, bool isPart) {
  if (inputs.empty())
    return createStringError("the model has no inputs to feed");
  // With nothing but state, only its arrays can give the number of steps.
  const bool onlyState = all_of(inputs, [&](const DeclaredInput &input) {
    return states.contains(input.name);
  });
  Expected<ArrayList> found =
      findInputArrays(arrays, inputs, onlyState ? StateNames() : states);
  if (!found)
    return found.takeError();

  Feeds feeds;
  std::string counted;
  for (auto [array, input] : zip_equal(*found, inputs)) {
    Expected<Feed> feed =
        array ? matchInput(array, input, isPart, !states.empty()) : Feed();
    if (!feed)
      return feed.takeError();
    feed->isState = states.contains(input.name);
    feeds.inputs.push_back(*feed);
    if (!array || (feed->isState && !onlyState))
      continue;
    if (feeds.samples != 0 && feed->samples != feeds.samples)
      return createStringError(formatv(
          "the numbers of samples differ: {0} holds {1}, but {2} holds {3}",
          describeArray(counted), feeds.samples,
          describeArray(array->getName()), feed->samples));
    feeds.samples = feed->samples;
    counted = array->getName();
  }
  return feeds;
}

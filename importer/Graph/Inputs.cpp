//===- Inputs.cpp - Pins the sizes and values of a model's inputs ---------===//

#include "dialect/NN/IR/Signature.h"
#include "importer/Graph/GraphImporter.h"
#include "importer/Tensor.h"
#include "support/Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using llvm::Error;
using llvm::Expected;
using Sizes = std::vector<int64_t>;
using Symbols = std::map<std::string, int64_t>;

static void checkNames(ArrayRef<DeclaredInput> inputs,
                       const ImportOptions &options, Problems &problems) {
  llvm::StringSet<> names;
  llvm::StringSet<> symbols;
  for (const DeclaredInput &input : inputs) {
    names.insert(input.name);
    if (input.dims)
      for (auto [axis, dim] : llvm::enumerate(*input.dims))
        if (!dim.size)
          symbols.insert(input.nameSize(axis));
  }
  auto check = [&](const auto &given, const llvm::StringSet<> &known,
                   StringRef option, StringRef what) {
    for (const std::string &name : llvm::make_first_range(given))
      if (name.empty() || !known.contains(name))
        problems.add(
            option.str(),
            makeError("the model has no {0} named {1}{2}", what, quote(name),
                      Spelling(name).considerAll(known.keys()).suggest()));
  };
  check(options.dims, symbols, "--dim", "open size");
  check(options.ranges, symbols, "--dim", "open size");
  check(options.shapes, names, "--shape", "input");
  check(options.constants, names, "--const", "input");
}

/// The shape of one input also pins its symbols for the others.
static Symbols bindSymbols(ArrayRef<DeclaredInput> inputs,
                           const ImportOptions &options) {
  Symbols symbols = options.dims;
  for (const auto &[name, range] : options.ranges)
    symbols[name] = range.second;
  for (const DeclaredInput &input : inputs) {
    auto shape = options.shapes.find(input.name);
    if (input.dims && shape != options.shapes.end())
      for (auto [dim, size] : llvm::zip(*input.dims, shape->second))
        symbols.try_emplace(dim.name, size);
  }
  symbols.erase("");
  return symbols;
}

static Expected<Sizes> checkGivenShape(const DeclaredInput &input,
                                       const Sizes &shape,
                                       const Symbols &dims) {
  if (!input.dims)
    return shape;
  if (input.dims->size() != shape.size())
    return makeError("shape {0} was given, but its rank is {1}",
                     formatList(shape), input.dims->size());
  for (auto [axis, dim] : llvm::enumerate(*input.dims)) {
    auto pinned = dims.find(input.nameSize(axis));
    int64_t size =
        dim.size.value_or(pinned == dims.end() ? shape[axis] : pinned->second);
    if (size != shape[axis])
      return makeError("shape {0} was given, but axis {1} has size {2}",
                       formatList(shape), axis, size);
  }
  return shape;
}

/// `listed` is the number of values given for the input, or 0. An error lists
/// each size that is open.
static Expected<Sizes> resolveShape(const DeclaredInput &input,
                                    const Symbols &symbols, int64_t listed,
                                    Problems &problems) {
  if (!input.dims) {
    if (listed != 0)
      return listed == 1 ? Sizes() : Sizes{listed};
    problems.suggest("--shape", input.name + "=SHAPE");
    return makeError("its rank is open; give it with --shape");
  }
  Error open = Error::success();
  Sizes shape;
  for (auto [axis, dim] : llvm::enumerate(*input.dims)) {
    auto symbol = symbols.find(input.nameSize(axis));
    if (dim.size)
      shape.push_back(*dim.size);
    else if (symbol != symbols.end())
      shape.push_back(symbol->second);
    else if (axis == 0)
      shape.push_back(input.dims->size() == 1 && listed > 0 ? listed : 1);
    else {
      problems.suggest("--dim", input.nameSize(axis) + "=N");
      open = joinErrors(
          std::move(open),
          dim.name.empty()
              ? makeError("axis {0} is open; give data or --shape", axis)
              : makeError("size {0} is open; give data, --dim or --shape",
                          quote(dim.name)));
    }
  }
  if (open)
    return open;
  return shape;
}

/// Null if `text` is not a value of the type.
static Attribute parseElement(StringRef text, DataType type, Type element) {
  if (isFloat(type)) {
    double real = 0;
    return llvm::to_float(text, real) && !text.empty()
               ? FloatAttr::get(element, real)
               : nullptr;
  }
  if (type == DataType::Bool && (text == "true" || text == "false"))
    text = text == "true" ? "1" : "0";
  unsigned width = element.getIntOrFloatBitWidth();
  if (isSigned(type)) {
    int64_t integer = 0;
    return llvm::to_integer(text, integer, 10) && llvm::isIntN(width, integer)
               ? IntegerAttr::get(element, integer)
               : nullptr;
  }
  uint64_t natural = 0;
  return llvm::to_integer(text, natural, 10) &&
                 llvm::isUIntN(type == DataType::Bool ? 1 : width, natural)
             ? IntegerAttr::get(element, APInt(width, natural))
             : nullptr;
}

static Expected<ElementsAttr> parseConstant(MLIRContext *context,
                                            const TensorSpec &spec,
                                            ArrayRef<StringRef> texts) {
  if (texts.size() == 1 && texts.front().empty())
    texts = {};
  if (texts.size() != 1 && std::ssize(texts) != spec.getNumElements())
    return makeError("--const gives {0} values, but shape {1} has {2}",
                     texts.size(), formatList(spec.shape),
                     spec.getNumElements());
  Type element = nn::getElementType(context, spec.type);
  SmallVector<Attribute> values;
  for (StringRef text : texts) {
    values.push_back(parseElement(text.trim(), spec.type, element));
    if (!values.back())
      return makeError("--const gives {0}, which is no {1}", quote(text),
                       getInfo(spec.type).name);
  }
  return DenseElementsAttr::get(RankedTensorType::get(spec.shape, element),
                                values);
}

static Error addRanges(TensorSpec &spec, const DeclaredInput &input,
                       const ImportOptions &options,
                       std::vector<VaryingSize> &sizes) {
  Extents extents = spec.getExtents();
  for (auto [axis, extent] : llvm::enumerate(extents)) {
    if (!input.dims || (*input.dims)[axis].size)
      continue;
    const auto range = options.ranges.find(input.nameSize(axis));
    if (range == options.ranges.end())
      continue;
    const VaryingSize size{range->first, range->second.first,
                           range->second.second};
    if (size.min < 0 || size.min >= size.max)
      return makeError("size {0} cannot vary from {1} to {2}", quote(size.name),
                       size.min, size.max);
    if (!llvm::is_contained(sizes, size))
      sizes.push_back(size);
    extent = Extent::ofSize(llvm::find(sizes, size) - sizes.begin(), size.min,
                            size.max);
    spec.shape[axis] = size.max;
  }
  if (!areFixed(extents))
    spec.extents = extents;
  return checkShape(spec.shape);
}

static Expected<PinnedInput>
pinInput(MLIRContext *context, const DeclaredInput &input,
         const ImportOptions &options, const Symbols &symbols,
         std::vector<VaryingSize> &sizes, Problems &problems) {
  SmallVector<StringRef> texts;
  if (auto constant = options.constants.find(input.name);
      constant != options.constants.end())
    StringRef(constant->second).split(texts, ',');

  auto given = options.shapes.find(input.name);
  Expected<Sizes> shape =
      given == options.shapes.end()
          ? resolveShape(input, symbols, std::ssize(texts), problems)
          : checkGivenShape(input, given->second, options.dims);
  if (!shape)
    return shape.takeError();
  if (llvm::Error error = checkShape(*shape))
    return error;

  PinnedInput pinned{{input.name, input.type, *shape}, {}};
  if (Error error = addRanges(pinned.spec, input, options, sizes))
    return error;
  if (texts.empty())
    return pinned;
  // One value fills an input whose size varies.
  const TensorSpec listed = pinned.spec.extents.empty()
                                ? pinned.spec
                                : TensorSpec{input.name, input.type, {}};
  if (Error error =
          parseConstant(context, listed, texts).moveInto(pinned.value))
    return error;
  return pinned;
}

std::vector<PinnedInput> importer::pinInputs(MLIRContext *context,
                                             ArrayRef<DeclaredInput> inputs,
                                             const ImportOptions &options,
                                             std::vector<VaryingSize> &sizes,
                                             Problems &problems) {
  checkNames(inputs, options, problems);
  Symbols symbols = bindSymbols(inputs, options);
  std::vector<PinnedInput> pinned;
  for (const DeclaredInput &input : inputs) {
    if (Expected<PinnedInput> one =
            pinInput(context, input, options, symbols, sizes, problems))
      pinned.push_back(std::move(*one));
    else
      llvm::handleAllErrors(one.takeError(), [&](const llvm::ErrorInfoBase &e) {
        problems.add("input " + quote(input.name), e.message());
      });
  }
  return pinned;
}

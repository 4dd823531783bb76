//===- Planner.cpp - Makes plans of any widths for a request --------------===//

#include "quantizer/Choose/Planner.h"
#include "quantizer/Measure/Sensitivity.h"

#include "dialect/Posit/IR/Counts.h"

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

using Kind = FormatRequest::Kind;

/// A weight may stop at `middleWidth` if it is this large, or if it has no
/// channels.
static constexpr int64_t minLargeWeight = 16384;

/// On a microcontroller, converting a wide activation this small would cost
/// more than its bytes.
static constexpr int64_t maxPlainElements = 1024;

/// In a hardware quire, an offset would double the products.
static Techniques getTechniques(const Request &request) {
  Techniques techniques = request.techniques;
  techniques.offsets &= !request.core;
  techniques.inputRounding &=
      !request.core && request.activations.kind != Kind::Float;
  return techniques;
}

Planner::Planner(const Inventory &inventory, const Statistics &statistics,
                 const Request &request, std::vector<RequestedFormat> requested)
    : inventory(inventory),
      encoder(inventory, statistics, request.scales, getTechniques(request)),
      rounding(request.rounding), core(request.core),
      timeCosts(request.timeCosts), requested(std::move(requested)),
      needs(this->requested.size()) {
  for (const size_t tensor : llvm::seq(needs.size()))
    meetNeed(tensor);
  for (auto [tensor, asked] : llvm::enumerate(this->requested)) {
    if (asked.format.kind == Kind::Automatic)
      encoder.keepRange(tensor);
    std::optional<size_t> source = inventory.findCodeSource(tensor);
    const bool follows = source && isPosit(*source) && isPosit(tensor) &&
                         needs[tensor].width <= needs[*source].width &&
                         (asked.format.kind == Kind::Automatic ||
                          asked.format == this->requested[*source].format);
    leaders.push_back(follows ? *source : tensor);
    inputRounders.push_back(isPosit(tensor) && encoder.mayRoundInput(tensor) &&
                            !hasNamedInput(tensor));
  }
}

llvm::Expected<std::unique_ptr<Planner>>
Planner::create(const Inventory &inventory, const Statistics &statistics,
                const Request &request,
                std::vector<RequestedFormat> requested) {
  std::unique_ptr<Planner> planner(
      new Planner(inventory, statistics, request, std::move(requested)));
  for (auto [tensor, asked] : llvm::enumerate(planner->requested))
    if (asked.isByName && asked.format.kind == Kind::Posit &&
        !planner->isPosit(tensor))
      return llvm::createStringError(
          "the override of '" + inventory.getTensors()[tensor].name +
          "' cannot be obeyed: " + planner->encoder.whyFloat(tensor) +
          ", so it must stay fp32");
  return planner;
}

/// Only an override by a tensor's own name outranks what its uses need.
void Planner::meetNeed(size_t tensor) {
  FormatRequest &format = requested[tensor].format;
  const Value value = inventory.getTensors()[tensor].value;
  Need need = inventory.getUses().getNeed(value);
  // Under a named format, no check would find that a wide posit is too little.
  if (need.width == wideWidth && format.kind == Kind::Posit &&
      inventory.getUses().getUncalibratedWidth(value) == floatWidth)
    need.width = floatWidth;
  if (requested[tensor].isByName || format.kind == Kind::Float ||
      need.width <= format.width)
    return;
  if (!holdsWidth(need.width))
    need.width = floatWidth;
  needs[tensor] = need;
  if (format.kind == Kind::Posit && need.width != floatWidth)
    format = {Kind::Posit, need.width, core ? format.es : std::nullopt};
}

bool Planner::isPosit(size_t tensor) const {
  return requested[tensor].format.kind != Kind::Float &&
         needs[tensor].width != floatWidth && encoder.whyFloat(tensor).empty();
}

/// An activation whose whole format is named is multiplied as it is stored.
bool Planner::hasNamedInput(size_t weight) const {
  auto kernel = inventory.getTensors()[weight]
                    .contraction->getParentOfType<nn::KernelOp>();
  return llvm::any_of(kernel.getInputs(), [&](Value input) {
    const std::optional<size_t> place = inventory.find(input);
    return place &&
           inventory.getTensors()[*place].kind == TensorKind::Activation &&
           (requested[*place].format.kind == Kind::Float ||
            requested[*place].format.es);
  });
}

bool Planner::isFree(size_t tensor) const {
  return requested[tensor].format.kind == Kind::Automatic && isPosit(tensor) &&
         leaders[tensor] == tensor;
}

std::vector<unsigned> Planner::limitWidths(size_t tensor,
                                           std::vector<unsigned> widths) const {
  for (unsigned &width : widths) {
    width = std::max(width, needs[tensor].width);
    if (core && width != floatWidth)
      width = std::clamp(width, core->format.es + 2, core->format.width);
  }
  widths.erase(llvm::unique(widths), widths.end());
  return widths;
}

std::vector<unsigned> Planner::listDefaultWidths(size_t tensor) const {
  const StoredTensor &stored = inventory.getTensors()[tensor];
  if (stored.kind == TensorKind::Weight &&
      (!stored.channelAxis ||
       nn::countElements(stored.value) >= minLargeWeight))
    return limitWidths(tensor, {narrowWidth, middleWidth, wideWidth});
  return limitWidths(tensor, {narrowWidth, wideWidth});
}

bool Planner::isPlainIfWide(size_t tensor) const {
  const StoredTensor &stored = inventory.getTensors()[tensor];
  return stored.kind == TensorKind::Activation && !inventory.isDecoder() &&
         timeCosts.isMicrocontroller &&
         nn::countElements(stored.value) <= maxPlainElements &&
         !findContractionsOf(stored.value).empty();
}

unsigned Planner::getWidth(size_t tensor, const Widths &widths) const {
  const size_t leader = leaders[tensor];
  if (!isPosit(leader))
    return floatWidth;
  if (!isFree(leader))
    return requested[leader].format.width;
  return widths[leader] == wideWidth && isPlainIfWide(leader) ? floatWidth
                                                              : widths[leader];
}

std::vector<Grid> Planner::listGrids(size_t tensor, unsigned width,
                                     int64_t span) const {
  // Without flushing, truncation would raise every tiny probability.
  auto kernel =
      inventory.getTensors()[tensor].value.getDefiningOp<nn::KernelOp>();
  const bool flush =
      rounding == Rounding::Nearest || (kernel && storesProbabilities(kernel));
  if (const PositFormat format{width, 0, rounding}; span != 0)
    return {Grid(format, flush, posit::Window::ofSpan(format, span), span)};
  return listPositGrids(width, requested[tensor].format.es, rounding, flush);
}

std::vector<double> Planner::estimateNoise(size_t tensor,
                                           ArrayRef<unsigned> widths) {
  std::vector<std::vector<Grid>> choices;
  for (unsigned width : widths)
    choices.push_back(listGrids(tensor, std::min(width, wideWidth)));
  std::vector<double> noises;
  for (auto [width, energy] :
       llvm::zip(widths, encoder.estimate(tensor, choices)))
    noises.push_back(width == floatWidth ? 0 : energy.getNoiseRatio());
  return noises;
}

std::optional<double>
Planner::estimateWindowNoise(size_t tensor, unsigned width, int64_t span) {
  if (width > CHAR_BIT || requested[tensor].format.es.value_or(0) != 0 ||
      requested[tensor].isByName)
    return std::nullopt;
  const std::vector<Energy> energies = encoder.estimate(
      tensor, {listGrids(tensor, width), listGrids(tensor, width, span)});
  return energies[0].noise > 0 ? energies[1].noise / energies[0].noise : 1;
}

std::optional<double> Planner::estimateByteInputNoise(size_t weight,
                                                      unsigned width) {
  if (!timeCosts.roundsInputsToBytes || hasNamedInput(weight))
    return std::nullopt;
  const std::optional<double> noise = encoder.estimateByteInputNoise(weight);
  const double own = getOwnNoise(getEntry(weight, width).plan);
  return noise && own > 0 ? std::optional(*noise / own) : std::nullopt;
}

TensorPlan Planner::startEntry(size_t tensor) const {
  const StoredTensor &stored = inventory.getTensors()[tensor];
  TensorPlan entry;
  entry.name = stored.name;
  entry.kind = stored.kind;
  entry.shape = nn::getShape(stored.value);
  return entry;
}

static Assignment toAssignment(const Encoding &encoding) {
  const PositFormat format = *encoding.grid.getPosit();
  const std::optional<posit::Window> window = encoding.grid.getWindow();
  return {.format = format,
          .scales = encoding.scales,
          .offset = encoding.offset,
          .flush = encoding.grid.flushes(),
          .window =
              window == posit::Window::ofAll(format) ? std::nullopt : window};
}

/// An encoding's scales go by channel first, and an assignment's by its axes.
static void layOutScales(Assignment &assignment, const StoredTensor &weight,
                         int64_t groups) {
  if (assignment.scales.size() == 1)
    return;
  const int64_t channels = std::ssize(assignment.scales) / groups;
  assignment.scaleShape.assign(nn::getShape(weight.value).size(), 1);
  assignment.scaleShape[*weight.channelAxis] = channels;
  if (groups == 1)
    return;
  const int64_t axis = *getGroupAxis(weight);
  assignment.scaleShape[axis] = groups;
  if (axis < *weight.channelAxis)
    assignment.scales = swapAxes(assignment.scales, channels, groups);
}

/// The codes of values that lie on the grid already.
static std::vector<char> findCodes(Assignment assignment,
                                   ArrayRef<int64_t> shape,
                                   ArrayRef<float> values) {
  assignment.format.rounding = Rounding::Nearest;
  std::vector<char> codes(values.size() * assignment.format.storageWidth() / 8);
  encode(assignment, shape, values, codes.data());
  return codes;
}

Planner::Entry Planner::planWeight(size_t tensor, unsigned width,
                                   const Aim *aim) {
  const StoredTensor &stored = inventory.getTensors()[tensor];
  const std::vector<Grid> grids =
      listGrids(tensor, width, windows.getSpan(tensor));
  Encoder::Weight weight = encoder.fitWeight(tensor, grids, aim);
  TensorPlan entry = startEntry(tensor);
  entry.expectedDb = weight.fit.all.getSqnr();

  Assignment &assignment =
      entry.assignment.emplace(toAssignment(weight.fit.encoding));
  assignment.format.rounding = rounding;
  assignment.flush = grids.front().flushes();
  entry.roundsInput =
      roundsInput(tensor) && posit::countsFitInt16(assignment.format);
  layOutScales(assignment, stored, weight.fit.encoding.groups);
  if (weight.rounded)
    entry.rounded = {
        findCodes(assignment, entry.shape, weight.rounded->toTensor()),
        std::move(weight.biasCorrection)};
  assignment.shifts = encoder.getShifts(tensor).vec();
  if (!assignment.shifts.empty())
    assignment.shiftAxis = nn::getInputChannelAxis(stored.contraction);
  return {std::move(entry), weight.fit.bulk.getSqnr()};
}

void Planner::refit(size_t tensor, TensorPlan &entry, const Aim &aim) {
  TensorPlan fitted =
      planWeight(tensor, entry.assignment->format.width, &aim).plan;
  entry.assignment = std::move(fitted.assignment);
  entry.rounded = std::move(fitted.rounded);
}

Planner::Entry Planner::planActivation(size_t tensor, unsigned width) {
  TensorPlan entry = startEntry(tensor);
  const std::vector<Grid> grids =
      listGrids(tensor, width, windows.getSpan(tensor));
  const std::optional<Fit> fit = encoder.fitActivation(tensor, grids);
  Assignment &assignment = entry.assignment.emplace(
      toAssignment(fit ? fit->encoding : getWideEncoding({grids})));
  assignment.shifts = encoder.getShifts(tensor).vec();
  if (!assignment.shifts.empty())
    assignment.shiftAxis = std::ssize(entry.shape) - 1;
  if (!fit) {
    entry.note = "not calibrated";
    return {std::move(entry), std::nullopt};
  }
  entry.expectedDb = fit->all.getSqnr();
  return {std::move(entry), fit->bulk.getSqnr()};
}

const Planner::Entry &Planner::getEntry(size_t tensor, unsigned width) {
  auto [place, isNew] =
      entries.try_emplace({tensor, width, windows.getSpan(tensor)});
  if (isNew)
    place->second = inventory.getTensors()[tensor].kind == TensorKind::Weight
                        ? planWeight(tensor, width)
                        : planActivation(tensor, width);
  return place->second;
}

Plan Planner::makePlan(const Widths &widths, const Advance &advance) {
  Plan plan;
  for (auto [tensor, leader] : llvm::enumerate(leaders)) {
    inventory.reportFitting(tensor, advance);
    TensorPlan entry = startEntry(tensor);
    const bool isFloat =
        !isPosit(leader) ||
        (isFree(leader) && getWidth(leader, widths) == floatWidth);
    const StringRef reason = encoder.whyFloat(tensor).empty()
                                 ? needs[tensor].reason
                                 : encoder.whyFloat(tensor);
    if (isFloat) {
      if (!isPosit(tensor) && requested[tensor].format.kind != Kind::Float)
        entry.note = (Twine(keptNotePrefix) + "fp32: " + reason).str();
    } else if (leader != tensor) {
      entry.assignment = plan.tensors[leader].assignment;
      if (!entry.assignment->shifts.empty())
        entry.assignment->shiftAxis = std::ssize(entry.shape) - 1;
      entry.note = "not rounded again while it is stored like '" +
                   plan.tensors[leader].name + "'";
    } else {
      entry = getEntry(tensor, getWidth(tensor, widths)).plan;
      if (const auto bits = windows.inputBits.find(tensor);
          bits != windows.inputBits.end())
        (bits->second == CHAR_BIT ? entry.roundsInputToBytes
                                  : entry.roundsInput) = true;
      if (!reason.empty())
        entry.note = (Twine(keptNotePrefix) + "wide: " + reason).str();
    }
    plan.tensors.push_back(std::move(entry));
  }
  return plan;
}

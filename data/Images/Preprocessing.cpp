//===- Preprocessing.cpp - Reads and prints the options for pictures ------===//

#include "data/Images/Preprocessing.h"

#include "data/Messages.h"

#include "llvm/ADT/StringExtras.h"

#include <array>
#include <charconv>
#include <cmath>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

static constexpr int64_t maxSide = 1 << 14;

PictureSize Resize::apply(PictureSize size) const {
  if (shortSide == 0)
    return exact.isEmpty() ? size : exact;
  const int64_t shorter = std::min(size.height, size.width);
  return {size.height * shortSide / shorter, size.width * shortSide / shorter};
}

// Each type of value has a `read`, which says whether it could, and a `print`.

static SmallVector<StringRef> getWords(Preset) { return {"imagenet"}; }
static SmallVector<StringRef> getWords(ChannelOrder) { return {"rgb", "bgr"}; }
static SmallVector<StringRef> getWords(PixelLayout) { return {"nchw", "nhwc"}; }
static SmallVector<StringRef> getWords(Interpolation) {
  return {"bilinear", "bicubic", "nearest"};
}

template <typename T>
concept Choice = std::is_enum_v<T>;

template <Choice T>
static bool read(StringRef text, T &choice) {
  const SmallVector<StringRef> words = getWords(choice);
  const auto *found = find(words, text.lower());
  choice = static_cast<T>(found - words.begin());
  return found != words.end();
}

template <Choice T>
static std::string print(T choice) {
  return getWords(choice)[static_cast<size_t>(choice)].str();
}

static bool readSide(StringRef text, int64_t &side) {
  return !text.getAsInteger(10, side) && side > 0 && side <= maxSide;
}

static bool read(StringRef text, PictureSize &size) {
  const auto [height, width] = text.split('x');
  return text == "none" ||
         (readSide(height, size.height) &&
          readSide(text.contains('x') ? width : height, size.width));
}

static std::string print(PictureSize size) {
  return size.isEmpty() ? "none" : size.str();
}

static bool read(StringRef text, Resize &resize) {
  return all_of(text, isDigit) ? readSide(text, resize.shortSide)
                               : read(text, resize.exact);
}

static std::string print(const Resize &resize) {
  return resize.shortSide ? itostr(resize.shortSide) : print(resize.exact);
}

static bool read(StringRef text, double &number) {
  const auto [top, bottom] = text.split('/');
  double divisor = 1;
  if (top.trim().getAsDouble(number) ||
      (text.contains('/') && bottom.trim().getAsDouble(divisor)))
    return false;
  number /= divisor;
  return std::isfinite(number);
}

static std::string print(double number) {
  auto shortest = [](double value) {
    std::array<char, 32> text = {};
    return std::string(text.data(),
                       std::to_chars(text.begin(), text.end(), value).ptr);
  };
  const std::string decimal = shortest(number);
  const std::string fraction = "1/" + shortest(1 / number);
  return fraction.size() < decimal.size() && 1 / (1 / number) == number
             ? fraction
             : decimal;
}

static bool read(StringRef text, std::vector<double> &numbers) {
  for (const StringRef part : split(text, ','))
    if (!read(part, numbers.emplace_back()))
      return false;
  return numbers.size() == 1 || numbers.size() == 3;
}

static std::string print(const std::vector<double> &numbers) {
  return join(map_range(numbers, [](double number) { return print(number); }),
              ",");
}

/// Calls `visit` with each option, the values that it takes, and its field.
template <typename Steps, typename Visit>
static void forEachOption(Steps &steps, Visit visit) {
  using Option = PreprocessingOption;
  visit(Option{"preprocess", "PRESET",
               "imagenet: resize, crop and normalize as torchvision"},
        "imagenet", steps.preset);
  visit(Option{"resize", "N|HxW", "Resize the short side, or both; or none"},
        "a short side (256), a height and a width (240x320) or none",
        steps.resize);
  visit(
      Option{"interpolation", "KIND", "bilinear (default), bicubic or nearest"},
      "bilinear, bicubic or nearest", steps.interpolation);
  visit(Option{"crop", "N|HxW", "Then keep the centre; or none"},
        "a side (224), a height and a width (240x320) or none", steps.crop);
  visit(Option{"channel-order", "ORDER", "rgb (default) or bgr"}, "rgb or bgr",
        steps.order);
  visit(
      Option{"scale", "X", "Multiply pixels, which are 0 to 255, as by 1/255"},
      "a number or a fraction, as in 1/255 (--scales is for posits)",
      steps.scale);
  visit(Option{"mean", "A[,B,C]", "Then subtract this from each channel"},
        "one number or three, as in 0.485,0.456,0.406", steps.mean);
  visit(Option{"std", "A[,B,C]", "Then divide each channel by this"},
        "one number or three, as in 0.229,0.224,0.225", steps.deviation);
  visit(Option{"layout", "LAYOUT", "nchw or nhwc (default: from the model)"},
        "nchw or nhwc", steps.layout);
}

static Error setOption(Preprocessing &steps, StringRef name, StringRef value) {
  std::string fault = "it is not an option for pictures";
  forEachOption(steps, [&](const PreprocessingOption &option,
                           StringRef expected, auto &field) {
    if (option.name != name)
      return;
    fault.clear();
    if (!read(value, field.emplace()))
      fault = ("expected " + expected + ", but found '" + value + "'").str();
  });
  if (!fault.empty())
    return createStringError(fault);
  if (steps.scale == 0.0 ||
      (steps.deviation && is_contained(*steps.deviation, 0.0)))
    return createStringError("it cannot be 0");
  return Error::success();
}

std::vector<PreprocessingOption> eval::listPreprocessingOptions() {
  std::vector<PreprocessingOption> options;
  const Preprocessing none;
  forEachOption(none, [&](const PreprocessingOption &option, StringRef,
                          const auto &) { options.push_back(option); });
  return options;
}

Error eval::checkPreprocessingOption(StringRef name, StringRef value) {
  Preprocessing steps;
  return setOption(steps, name, value);
}

Expected<Preprocessing>
Preprocessing::parse(const PreprocessingOptions &options) {
  Preprocessing steps;
  for (const auto &[name, value] : options)
    if (Error error = setOption(steps, name, value))
      return addContext("\"" + name + "\"", std::move(error));
  return steps;
}

PreprocessingOptions Preprocessing::getOptions() const {
  PreprocessingOptions options;
  forEachOption(*this, [&](const PreprocessingOption &option, StringRef,
                           const auto &field) {
    if (field)
      options[option.name.str()] = print(*field);
  });
  return options;
}

static std::string describeValues(const Preprocessing &steps) {
  auto printList = [](const std::vector<double> &numbers) {
    return numbers.size() == 1 ? print(numbers) : "[" + print(numbers) + "]";
  };
  std::string text = "pixel";
  if (steps.scale.value_or(1) != 1)
    text += " * " + print(*steps.scale);
  const bool subtracts = steps.mean && *steps.mean != std::vector{0.0};
  if (subtracts)
    text += " - " + printList(*steps.mean);
  if (steps.deviation && *steps.deviation != std::vector{1.0})
    text = (subtracts ? "(" + text + ")" : text) + " / " +
           printList(*steps.deviation);
  return text == "pixel" ? "pixels from 0 to 255" : text;
}

std::string Preprocessing::describe() const {
  SmallVector<std::string> parts;
  if (preset)
    parts.push_back("the " + print(*preset) + " preset");
  if (resize && !resize->isNone())
    parts.push_back(
        print(interpolation.value_or(Interpolation::Bilinear)) + " resize " +
        (resize->shortSide ? "of the short side to " : "to ") + print(*resize));
  if (crop && !crop->isEmpty())
    parts.push_back("centre crop to " + print(*crop));
  if (order)
    parts.push_back(StringRef(print(*order)).upper());
  parts.push_back(describeValues(*this));
  if (layout)
    parts.push_back(StringRef(print(*layout)).upper());
  return join(parts, "; ");
}

//===- Plan.cpp - Looks into a plan, and prints it ------------------------===//

#include "quantizer/Plan/Plan.h"
#include "quantizer/Plan/Request.h"
#include "quantizer/Plan/RoundedWeights.h"

#include "llvm/Support/JSON.h"

#include <array>
#include <charconv>

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

const TensorPlan *Plan::find(StringRef tensorName) const {
  auto found = find_if(tensors, [&](const TensorPlan &tensor) {
    return tensor.name == tensorName;
  });
  return found == tensors.end() ? nullptr : &*found;
}

Error Plan::checkModel(StringRef hash) const {
  if (hash == model.hash)
    return Error::success();
  return createStringError("the plan is for another model: it was made from '" +
                           model.path + "', whose SHA-256 was " + model.hash +
                           ", and this model's is " + hash);
}

/// The shortest text that reads back as `number`.
template <typename T>
static std::string printNumber(T number) {
  std::array<char, 32> text{};
  return {text.data(),
          std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

/// JSON is read as doubles, and rounding twice can change a float.
static std::string printFloat(float number) {
  std::string text = printNumber(number);
  double read = 0;
  std::from_chars(text.data(), text.data() + text.size(), read);
  return static_cast<float>(read) == number ? text
                                            : printNumber<double>(number);
}

static std::string printString(StringRef text) {
  return formatv("{0}", json::Value(toJsonText(text)));
}

static void printText(json::OStream &out, StringRef key, StringRef text) {
  out.attribute(key, toJsonText(text));
}

static void printRaw(json::OStream &out, StringRef key, StringRef text) {
  out.attributeBegin(key);
  out.rawValue(text);
  out.attributeEnd();
}

// Lists take one line each, so that a plan stays short enough to read.

static void printShape(json::OStream &out, StringRef key,
                       ArrayRef<int64_t> shape) {
  printRaw(out, key,
           "[" + join(map_range(shape, printNumber<int64_t>), ", ") + "]");
}

static void printModel(json::OStream &out, const ModelRecord &model) {
  printText(out, "path", model.path);
  printText(out, "sha256", model.hash);
  out.attributeObject("dims", [&] {
    for (const auto &[name, size] : model.dims)
      out.attribute(toJsonText(name), size);
  });
  out.attributeObject("shapes", [&] {
    for (const auto &[name, shape] : model.shapes)
      printShape(out, toJsonText(name), shape);
  });
  out.attributeObject("constants", [&] {
    for (const auto &[name, value] : model.constants)
      printText(out, toJsonText(name), value);
  });
  if (!model.outputs.empty())
    out.attributeArray("outputs", [&] {
      for (const std::string &name : model.outputs)
        out.value(toJsonText(name));
    });
  if (!model.states.empty())
    out.attributeObject("states", [&] {
      for (const auto &[input, output] : model.states)
        printText(out, toJsonText(input), output);
    });
  if (!model.preprocessing.empty())
    out.attributeObject("preprocessing", [&] {
      for (const auto &[option, value] : model.preprocessing)
        printText(out, toJsonText(option), value);
    });
  if (!model.columns.empty())
    printRaw(out, "columns",
             "[" + join(map_range(model.columns, printString), ", ") + "]");
  if (!model.labelColumn.empty())
    printText(out, "label_column", model.labelColumn);
  if (model.hasHeader)
    out.attribute("header", *model.hasHeader);
  if (!model.ranges.empty())
    out.attributeObject("ranges", [&] {
      for (const auto &[input, range] : model.ranges)
        printRaw(out, toJsonText(input),
                 "[" + printNumber(range.first) + ", " +
                     printNumber(range.second) + "]");
    });
  if (model.keepsDeadChannels)
    out.attribute("keep_dead_channels", true);
  if (model.storesScores)
    out.attribute("store_scores", true);
}

static void printAssignment(json::OStream &out, const Assignment &assignment) {
  printText(out, "format", toString(assignment.format));
  printText(out, "rounding", toString(assignment.format.rounding));
  printRaw(out, "offset", printFloat(assignment.offset));
  out.attribute("flush", assignment.flush);
  if (!assignment.scaleShape.empty())
    printShape(out, "scale_shape", assignment.scaleShape);
  printRaw(out, "scales",
           "[" + join(map_range(assignment.scales, printFloat), ", ") + "]");
  if (assignment.shifts.empty())
    return;
  out.attribute("shift_axis", assignment.shiftAxis);
  printRaw(out, "shifts",
           "[" + join(map_range(assignment.shifts, printNumber<int>), ", ") +
               "]");
}

static void printTensor(json::OStream &out, const TensorPlan &tensor) {
  printText(out, "name", tensor.name);
  printText(out, "kind", toString(tensor.kind));
  printShape(out, "shape", tensor.shape);
  if (tensor.assignment)
    printAssignment(out, *tensor.assignment);
  else
    printText(out, "format", "fp32");
  if (tensor.roundsInput)
    out.attribute("rounds_input", true);
  if (tensor.expectedDb)
    printRaw(out, "expected_db", printNumber(*tensor.expectedDb));
  if (!tensor.note.empty())
    printText(out, "note", tensor.note);
}

std::string quantizer::toJsonText(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

std::string quantizer::printPlan(const Plan &plan) {
  std::string text;
  raw_string_ostream stream(text);
  json::OStream out(stream, /*IndentSize=*/2);
  out.object([&] {
    out.attribute("version", Plan::version);
    printText(out, "name", plan.name);
    out.attributeObject("model", [&] { printModel(out, plan.model); });
    if (hasRoundedWeights(plan))
      out.attributeObject("rounded_weights", [&] {
        printText(out, "file", roundedWeightsFileName);
        printText(out, "sha256", hashRoundedWeights(plan));
      });
    out.attributeArray("tensors", [&] {
      for (const TensorPlan &tensor : plan.tensors)
        out.object([&] { printTensor(out, tensor); });
    });
  });
  return text + "\n";
}

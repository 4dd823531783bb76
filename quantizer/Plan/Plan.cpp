//===- Plan.cpp - Looks into a plan, and prints it ------------------------===//

#include "quantizer/Plan/Plan.h"
#include "quantizer/Plan/Request.h"
#include "quantizer/Plan/RoundedWeights.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/JSON.h"

#include <nlohmann/json.hpp>

#include <array>
#include <charconv>

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

using Json = nlohmann::ordered_json;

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

/// The double of fewest digits that reads back as `number`. JSON is read as
/// doubles, and rounding twice can change a float.
static double shorten(float number) {
  const std::string text = printNumber(number);
  double read = 0;
  std::from_chars(text.data(), text.data() + text.size(), read);
  return static_cast<float>(read) == number ? read : number;
}

template <typename T>
static void addUnlessDefault(Json &object, const char *key, const T &value) {
  if (value != T())
    object[key] = value;
}

static Json toJson(const ModelRecord &model) {
  Json json = {{"path", model.path},
               {"sha256", model.hash},
               {"dims", model.dims},
               {"shapes", model.shapes},
               {"constants", model.constants}};
  addUnlessDefault(json, "varying_dims", model.varyingDims);
  addUnlessDefault(json, "context", model.context);
  addUnlessDefault(json, "old_graph", model.hasOldGraph);
  addUnlessDefault(json, "bounds", model.bounds);
  addUnlessDefault(json, "inputs", model.inputs);
  addUnlessDefault(json, "outputs", model.outputs);
  addUnlessDefault(json, "states", model.states);
  addUnlessDefault(json, "preprocessing", model.preprocessing);
  addUnlessDefault(json, "columns", model.columns);
  addUnlessDefault(json, "label_column", model.labelColumn);
  if (model.hasHeader)
    json["header"] = *model.hasHeader;
  addUnlessDefault(json, "ranges", model.ranges);
  return json;
}

static Json toJson(const TensorPlan &tensor) {
  const std::optional<Assignment> &assignment = tensor.assignment;
  Json json = {{"name", tensor.name},
               {"kind", toString(tensor.kind).str()},
               {"shape", tensor.shape},
               {"format", assignment ? toString(assignment->format) : "fp32"}};
  if (assignment) {
    json["rounding"] = toString(assignment->format.rounding).str();
    json["offset"] = shorten(assignment->offset);
    json["flush"] = assignment->flush;
    if (const std::optional<posit::Window> window = assignment->window)
      json["window"] = {shorten(window->low), shorten(window->high)};
    addUnlessDefault(json, "scale_shape", assignment->scaleShape);
    json["scales"] = map_to_vector(assignment->scales, shorten);
    if (!assignment->shifts.empty())
      json["shift_axis"] = assignment->shiftAxis;
    addUnlessDefault(json, "shifts", assignment->shifts);
  }
  addUnlessDefault(json, "rounds_input", tensor.roundsInput);
  addUnlessDefault(json, "rounds_input_to_bytes", tensor.roundsInputToBytes);
  if (tensor.expectedDb)
    json["expected_db"] = *tensor.expectedDb;
  addUnlessDefault(json, "note", tensor.note);
  return json;
}

std::string quantizer::toJsonText(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

/// Unlike Json::dump, it gives a list of numbers or of columns one line, so
/// that a plan stays short enough to read.
static std::string print(const Json &json, const std::string &indent = "\n",
                         StringRef key = "") {
  if (json.is_string())
    return Json(toJsonText(json.get<std::string>())).dump();
  if (json.is_number_float())
    return printNumber(json.get<double>());
  if (json.is_primitive() || json.empty())
    return json.dump();
  const bool isList = json.is_array();
  const bool isFlat = isList && (json.front().is_number() || key == "columns");
  const std::string inner = isFlat ? "" : indent + "  ";
  std::string text = isList ? "[" : "{";
  for (auto item = json.begin(); item != json.end(); ++item) {
    if (item != json.begin())
      text += isFlat ? ", " : ",";
    text += isList ? inner + print(*item, inner)
                   : inner + print(item.key()) + ": " +
                         print(*item, inner, item.key());
  }
  return text + (isFlat ? "" : indent) + (isList ? "]" : "}");
}

std::string quantizer::printPlan(const Plan &plan) {
  Json json = {{"version", Plan::version},
               {"name", plan.name},
               {"model", toJson(plan.model)}};
  if (hasRoundedWeights(plan))
    json["rounded_weights"] = {{"file", roundedWeightsFileName.str()},
                               {"sha256", hashRoundedWeights(plan)}};
  Json &tensors = json["tensors"] = Json::array();
  for (const TensorPlan &tensor : plan.tensors)
    tensors.push_back(toJson(tensor));
  return print(json) + "\n";
}

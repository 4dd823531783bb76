//===- ParsePlan.cpp - Reads plan.json, which people edit -----------------===//

#include "quantizer/Plan/Plan.h"
#include "quantizer/Plan/Request.h"
#include "quantizer/Plan/RoundedWeights.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <nlohmann/json.hpp>

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

using Json = nlohmann::json;

// Each `convert` returns what it expected, or nothing if it found that.

static StringRef convert(const Json &json, std::string &text) {
  if (!json.is_string())
    return "a string";
  text = json.get<std::string>();
  return {};
}

static StringRef convert(const Json &json, bool &flag) {
  if (!json.is_boolean())
    return "true or false";
  flag = json.get<bool>();
  return {};
}

static StringRef convert(const Json &json, int64_t &count) {
  if (!json.is_number_unsigned() || json.get<uint64_t>() > INT64_MAX)
    return "a whole number, 0 or more";
  count = json.get<int64_t>();
  return {};
}

static StringRef convert(const Json &json, int &shift) {
  if (!json.is_number_integer())
    return "a whole number";
  // Whatever is clamped is still refused as out of range.
  shift = static_cast<int>(
      std::clamp<double>(json.get<double>(), INT_MIN, INT_MAX));
  return {};
}

template <std::floating_point T>
static StringRef convert(const Json &json, T &number) {
  if (!json.is_number())
    return "a number";
  number = static_cast<T>(json.get<double>());
  return {};
}

template <typename T>
static StringRef convert(const Json &json, std::vector<T> &list) {
  list.clear();
  if (json.is_array() && all_of(json, [&](const Json &element) {
        return convert(element, list.emplace_back()).empty();
      }))
    return {};
  if (std::is_same_v<T, std::string>)
    return "a list of names";
  if (std::is_same_v<T, int>)
    return "a list of whole numbers";
  return std::is_integral_v<T> ? "a list of sizes" : "a list of numbers";
}

template <typename T>
static StringRef convert(const Json &json, std::pair<T, T> &range) {
  std::vector<T> ends;
  if (!convert(json, ends).empty() || ends.size() != 2 || ends[0] > ends[1])
    return "two numbers, the lower first";
  range = {ends[0], ends[1]};
  return {};
}

template <typename T>
static StringRef convert(const Json &json, std::optional<T> &value) {
  return convert(json, value.emplace());
}

namespace {

/// Reads the fields of one object. The first fault, with its place, goes to a
/// string that all readers of a plan share.
class Fields {
public:
  Fields(const Json &object, std::string place, std::string &fault)
      : object(object), place(std::move(place)), fault(fault) {
    if (!object.is_object())
      fail("expected an object");
  }

  void setPlace(std::string text) { place = std::move(text); }

  void fail(const Twine &message) {
    if (fault.empty())
      fault = (place + ": " + message).str();
  }

  /// Null if the field is absent.
  const Json *find(const std::string &key) {
    known.insert(key);
    auto found = object.find(key);
    return found == object.end() ? nullptr : &*found;
  }

  const Json *require(const std::string &key) {
    const Json *json = find(key);
    if (!json)
      fail("\"" + key + "\" is missing");
    return json;
  }

  template <typename T>
  void readOptional(const std::string &key, T &value) {
    if (const Json *json = find(key))
      if (StringRef expected = convert(*json, value); !expected.empty())
        fail("\"" + key + "\" must be " + expected);
  }

  template <typename T>
  void read(const std::string &key, T &value) {
    if (require(key))
      readOptional(key, value);
  }

  template <typename T>
  void readMap(const std::string &key, std::map<std::string, T> &map) {
    const Json *json = find(key);
    if (!json)
      return;
    Fields entries(*json, place + "." + key, fault);
    for (const auto &entry : json->items())
      entries.read(entry.key(), map[entry.key()]);
  }

  template <typename T>
  T take(Expected<T> value) {
    if (value)
      return *value;
    fail(toString(value.takeError()));
    return {};
  }

  /// A misspelt field must not pass for an absent one.
  void refuseOthers() {
    for (const auto &entry : object.items())
      if (!known.contains(entry.key()))
        fail("\"" + entry.key() + "\" is not a known field");
  }

private:
  const Json &object;
  std::string place;
  std::string &fault;
  StringSet<> known;
};

/// The file of rounded weights that a plan names.
struct FileReference {
  std::string name;
  std::string hash;
};

struct ParsedPlan {
  Plan plan;
  std::optional<FileReference> roundedWeights;
};

} // namespace

static ModelRecord readModel(Fields fields, bool &hasRetiredKey) {
  ModelRecord model;
  fields.read("path", model.path);
  fields.read("sha256", model.hash);
  fields.readMap("dims", model.dims);
  fields.readMap("shapes", model.shapes);
  fields.readMap("constants", model.constants);
  fields.readMap("varying_dims", model.varyingDims);
  fields.readOptional("context", model.context);
  fields.readOptional("old_graph", model.hasOldGraph);
  fields.readMap("bounds", model.bounds);
  fields.readOptional("inputs", model.inputs);
  fields.readOptional("outputs", model.outputs);
  fields.readMap("states", model.states);
  fields.readMap("preprocessing", model.preprocessing);
  fields.readOptional("columns", model.columns);
  fields.readOptional("label_column", model.labelColumn);
  fields.readOptional("header", model.hasHeader);
  fields.readMap("ranges", model.ranges);
  for (const char *key : {"keep_dead_channels", "store_scores"})
    hasRetiredKey |= fields.find(key) != nullptr;
  fields.refuseOthers();
  return model;
}

static FileReference readReference(Fields fields) {
  FileReference file;
  fields.read("file", file.name);
  fields.read("sha256", file.hash);
  if (file.name.empty() ||
      file.name.find_first_of(StringRef("/\0", 2)) != std::string::npos)
    fields.fail(R"("file" must be the name of a file beside the plan)");
  fields.refuseOthers();
  return file;
}

static std::optional<Assignment> readAssignment(Fields &fields,
                                                ArrayRef<int64_t> shape) {
  std::string format;
  std::string rounding = toString(Rounding::Nearest).str();
  Assignment assignment;
  fields.read("format", format);
  fields.readOptional("rounding", rounding);
  fields.readOptional("offset", assignment.offset);
  fields.readOptional("flush", assignment.flush);
  std::optional<std::pair<double, double>> window;
  fields.readOptional("window", window);
  fields.readOptional("scale_shape", assignment.scaleShape);
  fields.readOptional("scales", assignment.scales);
  fields.readOptional("shifts", assignment.shifts);
  assignment.shiftAxis = std::ssize(shape) - 1;
  fields.readOptional("shift_axis", assignment.shiftAxis);

  FormatRequest request = fields.take(FormatRequest::parse(format));
  if (request.kind != FormatRequest::Kind::Posit)
    return std::nullopt;
  if (!request.es) {
    fields.fail("the format must give es, as posit<8,1> does");
    return std::nullopt;
  }
  fields.require("scales");
  assignment.format = {request.width, *request.es,
                       fields.take(parseRounding(rounding))};
  // Whoever widens a tensor by hand wants its range, and no byte products.
  if (window && request.width <= CHAR_BIT && !assignment.format.whyInvalid())
    assignment.window = posit::Window{static_cast<float>(window->first),
                                      static_cast<float>(window->second)}
                            .fit(assignment.format);
  if (Error error = verify(assignment, shape))
    fields.fail(toString(std::move(error)));
  assignment.simplify();
  return assignment;
}

static TensorPlan readTensor(Fields fields) {
  TensorPlan tensor;
  fields.read("name", tensor.name);
  fields.setPlace("tensor '" + tensor.name + "'");
  std::string kind;
  fields.read("kind", kind);
  if (kind == toString(TensorKind::Activation))
    tensor.kind = TensorKind::Activation;
  else if (kind != toString(TensorKind::Weight))
    fields.fail(R"("kind" must be "weight" or "activation")");
  fields.read("shape", tensor.shape);
  tensor.assignment = readAssignment(fields, tensor.shape);
  fields.readOptional("rounds_input", tensor.roundsInput);
  fields.readOptional("rounds_input_to_bytes", tensor.roundsInputToBytes);
  fields.readOptional("expected_db", tensor.expectedDb);
  fields.readOptional("note", tensor.note);
  fields.refuseOthers();
  return tensor;
}

static Expected<Json> parseJson(StringRef text) {
  // The parser would keep the last of two equal keys in silence.
  std::vector<StringSet<>> openObjects;
  std::optional<std::string> repeatedKey;
  auto watchKeys = [&](int, Json::parse_event_t event, Json &parsed) {
    if (event == Json::parse_event_t::object_start)
      openObjects.emplace_back();
    else if (event == Json::parse_event_t::object_end)
      openObjects.pop_back();
    else if (event == Json::parse_event_t::key &&
             !openObjects.back().insert(parsed.get<std::string>()).second)
      repeatedKey = parsed.get<std::string>();
    return true;
  };
  try {
    Json json = Json::parse(text.begin(), text.end(), watchKeys);
    if (repeatedKey)
      return createStringError("the plan gives \"" + *repeatedKey +
                               "\" twice in one object");
    return json;
  } catch (const Json::exception &error) {
    // The message follows the exception's name, which is in brackets.
    return createStringError("the plan is not valid JSON: " +
                             StringRef(error.what()).split("] ").second);
  }
}

static Expected<ParsedPlan> parseText(StringRef text) {
  Expected<Json> json = parseJson(text);
  if (!json)
    return json.takeError();

  std::string fault;
  Fields fields(*json, "the plan", fault);
  int64_t version = 0;
  fields.read("version", version);
  if (version < Plan::oldestVersion || version > Plan::version)
    fields.fail("it has version " + Twine(version) +
                ", but this program reads versions " +
                Twine(Plan::oldestVersion) + " to " + Twine(Plan::version) +
                "; build again without --plan to make a new one");

  ParsedPlan parsed;
  Plan &plan = parsed.plan;
  plan.savedVersion = version;
  plan.model.hasOldGraph = version == 3;
  fields.read("name", plan.name);
  if (const Json *model = fields.require("model"))
    plan.model = readModel({*model, "model", fault}, plan.hasRetiredKey);
  if (const Json *file = fields.find("rounded_weights"))
    parsed.roundedWeights = readReference({*file, "rounded_weights", fault});
  const Json *tensors = fields.require("tensors");
  if (tensors && !tensors->is_array())
    fields.fail(R"("tensors" must be a list)");
  else if (tensors)
    for (const Json &tensor : *tensors)
      plan.tensors.push_back(readTensor(
          {tensor, "tensors[" + std::to_string(plan.tensors.size()) + "]",
           fault}));
  fields.refuseOthers();
  if (!fault.empty())
    return createStringError(fault);
  return parsed;
}

static Expected<ParsedPlan> parseFile(StringRef path) {
  auto buffer = MemoryBuffer::getFile(path);
  if (!buffer)
    return createStringError(
        path + ": cannot read the plan: " + buffer.getError().message());
  Expected<ParsedPlan> parsed = parseText((*buffer)->getBuffer());
  if (!parsed)
    return createStringError(path + ": " + toString(parsed.takeError()));
  return parsed;
}

static Expected<Plan> takePlan(Expected<ParsedPlan> parsed) {
  if (!parsed)
    return parsed.takeError();
  return std::move(parsed->plan);
}

Expected<Plan> quantizer::parsePlan(StringRef text) {
  return takePlan(parseText(text));
}

Expected<Plan> quantizer::readPlanWithoutCodes(StringRef path) {
  return takePlan(parseFile(path));
}

Expected<Plan> quantizer::readPlan(StringRef path,
                                   function_ref<void(const Twine &)> warn) {
  Expected<ParsedPlan> parsed = parseFile(path);
  if (!parsed)
    return parsed.takeError();
  auto &[plan, reference] = *parsed;
  if (!reference)
    return std::move(plan);

  SmallString<128> file = sys::path::parent_path(path);
  sys::path::append(file, reference->name);
  auto stale = loadRoundedWeights(file, reference->hash, plan);
  if (!stale)
    return createStringError(
        path + ": cannot use the rounded weights in '" + file +
        "': " + toString(stale.takeError()) +
        "; put the plan's own file there, or remove \"rounded_weights\" from "
        "the plan to take the nearest codes");
  for (const std::string &name : *stale)
    warn(
        "tensor '" + name +
        "' has been edited since calibration rounded it, so it is taken "
        "afresh from the model, with the nearest codes and no bias correction");
  return std::move(plan);
}

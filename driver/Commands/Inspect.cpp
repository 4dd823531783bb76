//===- Inspect.cpp - Describes a model without compiling it ---------------===//

#include "driver/Commands/Commands.h"
#include "report/Json.h"
#include "report/Text.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

using report::formatCount;
using report::Json;
using report::makePrintable;

/// An open size is its name, or null if it has none.
static Json describeShape(const importer::DeclaredInput &input) {
  if (!input.dims)
    return nullptr;
  Json shape = Json::array();
  for (const importer::DeclaredInput::Dim &dim : *input.dims) {
    if (dim.size)
      shape.push_back(*dim.size);
    else
      shape.push_back(dim.name.empty() ? Json() : Json(dim.name));
  }
  return shape;
}

static std::string formatJson(const importer::Inspection &result) {
  Json inputs = Json::array();
  for (const importer::DeclaredInput &input : result.inputs)
    inputs.push_back({{"name", input.name},
                      {"type", getInfo(input.type).name.str()},
                      {"shape", describeShape(input)}});
  return report::dump({{"opset", result.opset},
                       {"producer", result.producer},
                       {"inputs", inputs},
                       {"outputs", report::toJson(result.outputs)},
                       {"ops", result.opCounts},
                       {"weights", result.weightCount},
                       {"weight_bytes", result.weightBytes},
                       {"multiply_adds", result.multiplyAdds},
                       {"problems", result.problems},
                       {"advice", result.advice}});
}

static std::string formatShape(const importer::DeclaredInput &input) {
  if (!input.dims)
    return "any shape";
  return report::formatSizes(map_to_vector(*input.dims, [](const auto &dim) {
    if (dim.size)
      return itostr(*dim.size);
    return dim.name.empty() ? std::string("?") : dim.name;
  }));
}

static std::string formatText(const importer::Inspection &result) {
  std::string text;
  raw_string_ostream os(text);
  os << "Opset " << result.opset;
  if (!result.producer.empty())
    os << ", from " << makePrintable(result.producer);
  os << "\n\n";

  report::Table tensors("llll");
  for (const importer::DeclaredInput &input : result.inputs)
    tensors.addRow({"input", input.name, getInfo(input.type).name.str(),
                    formatShape(input)});
  for (const TensorSpec &output : result.outputs)
    tensors.addRow({"output", output.name, getInfo(output.type).name.str(),
                    report::formatSizes(output.shape)});
  tensors.print(os);

  report::Table counts("lr");
  counts.addRow({});
  for (const auto &[op, count] : result.opCounts)
    counts.addRow({op, formatCount(count)});
  counts.addRow({});
  counts.addRow({"weights", formatCount(result.weightCount)});
  counts.addRow({"weight bytes", formatCount(result.weightBytes)});
  counts.addRow({"multiply-adds", formatCount(result.multiplyAdds)});
  counts.print(os);

  if (result.problems.empty())
    return text + "\nEverything is supported.\n";
  os << "\nThe model cannot be compiled as it is, and the outputs and "
        "multiply-adds above\nmay be incomplete:\n";
  for (const std::string &problem : result.problems)
    os << "  " << makePrintable(problem) << '\n';
  if (!result.advice.empty())
    os << "\nTo go on, add: " << makePrintable(result.advice) << '\n';
  return text;
}

Expected<Result> driver::execute(const InspectOptions &options,
                                 const Listener &) {
  auto model = importer::OnnxModel::load(options.modelPath, options.outputs,
                                         options.inputs);
  if (!model)
    return model.takeError();
  const importer::Inspection inspection = model->inspect(options.pins);
  return Result{formatJson(inspection), formatText(inspection)};
}

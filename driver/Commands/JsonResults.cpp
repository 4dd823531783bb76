//===- JsonResults.cpp - Prints results for machines ----------------------===//

#include "driver/Commands/Results.h"
#include "report/Json.h"

using namespace llvm;
using namespace pq;

using eval::Json;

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

void driver::printJson(const eval::Report &result, raw_ostream &os) {
  os << eval::formatJson(result);
}

void driver::printJson(const eval::SweepReport &result, raw_ostream &os) {
  os << eval::formatJson(result);
}

void driver::printJson(const driver::QuantizeResult &result, raw_ostream &os) {
  printJson(result.report, os);
}

void driver::printJson(const importer::Inspection &result, raw_ostream &os) {
  Json inputs = Json::array();
  for (const importer::DeclaredInput &input : result.inputs)
    inputs.push_back({{"name", input.name},
                      {"type", getInfo(input.type).name.str()},
                      {"shape", describeShape(input)}});
  os << eval::dump({{"opset", result.opset},
                    {"producer", result.producer},
                    {"inputs", inputs},
                    {"outputs", eval::toJson(result.outputs)},
                    {"ops", result.opCounts},
                    {"weights", result.weightCount},
                    {"weight_bytes", result.weightBytes},
                    {"multiply_adds", result.multiplyAdds},
                    {"problems", result.problems}});
}

void driver::printJson(const driver::RunResult &result, raw_ostream &os) {
  os << eval::dump(
      {{"samples", result.samples}, {"outputs", eval::toJson(result.outputs)}});
}

/// A native run has a time, and an emulated one a count.
template <typename Measured>
static Json describeCost(const Measured &measured) {
  const std::optional<eval::Latency> &latency = measured.latency;
  return {{"latency", latency ? eval::toJson(*latency) : Json()},
          {"instructions", latency ? Json() : Json(measured.instructions)}};
}

void driver::printJson(const driver::BenchResult &result, raw_ostream &os) {
  Json document = eval::merge({{"name", result.name},
                               {"target", result.target},
                               {"threads", result.threads}},
                              describeCost(result));
  document["stack_bytes_used"] =
      result.latency ? Json() : Json(result.stackBytes);
  for (const driver::KernelProfile &entry : result.profile) {
    Json kernel = eval::merge(toJson(entry.kernel), describeCost(entry));
    kernel["share"] = entry.share;
    document["kernels"].push_back(std::move(kernel));
  }
  os << eval::dump(document);
}

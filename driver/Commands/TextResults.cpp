//===- TextResults.cpp - Prints results for people ------------------------===//

#include "driver/Commands/Results.h"
#include "report/Text.h"

using namespace llvm;
using namespace pq;

using eval::formatCount;
using eval::formatMilliseconds;
using eval::makePrintable;

static std::string formatSizes(ArrayRef<std::string> sizes) {
  return sizes.empty() ? "scalar" : join(sizes, " x ");
}

static std::string formatShape(ArrayRef<int64_t> shape) {
  return formatSizes(map_to_vector(shape, itostr));
}

static std::string formatShape(const importer::DeclaredInput &input) {
  if (!input.dims)
    return "any shape";
  return formatSizes(map_to_vector(*input.dims, [](const auto &dim) {
    if (dim.size)
      return itostr(*dim.size);
    return dim.name.empty() ? std::string("?") : dim.name;
  }));
}

void driver::printText(const eval::Report &result, raw_ostream &os) {
  eval::printTable(result, os);
  os << "\nThese figures are held out only if calibration did not see the "
        "samples. The\nfolder keeps no trace of those, so that is not "
        "checked.\n";
}

void driver::printText(const eval::SweepReport &result, raw_ostream &os) {
  eval::printTable(result, os);
}

void driver::printText(const driver::QuantizeResult &result, raw_ostream &os) {
  eval::printTable(result.report, os);
  os << "\nWrote " << makePrintable(result.outputFolder) << '\n';
}

void driver::printText(const importer::Inspection &result, raw_ostream &os) {
  os << "Opset " << result.opset;
  if (!result.producer.empty())
    os << ", from " << makePrintable(result.producer);
  os << "\n\n";

  eval::Table tensors("llll");
  for (const importer::DeclaredInput &input : result.inputs)
    tensors.addRow({"input", input.name, getInfo(input.type).name.str(),
                    formatShape(input)});
  for (const TensorSpec &output : result.outputs)
    tensors.addRow({"output", output.name, getInfo(output.type).name.str(),
                    formatShape(output.shape)});
  tensors.print(os);

  eval::Table counts("lr");
  counts.addRow({});
  for (const auto &[op, count] : result.opCounts)
    counts.addRow({op, formatCount(count)});
  counts.addRow({});
  counts.addRow({"weights", formatCount(result.weightCount)});
  counts.addRow({"weight bytes", formatCount(result.weightBytes)});
  counts.addRow({"multiply-adds", formatCount(result.multiplyAdds)});
  counts.print(os);

  if (result.problems.empty()) {
    os << "\nEverything is supported.\n";
    return;
  }
  os << "\nThe model cannot be compiled as it is, and the outputs and "
        "multiply-adds above\nmay be incomplete:\n";
  for (const std::string &problem : result.problems)
    os << "  " << makePrintable(problem) << '\n';
}

void driver::printText(const driver::RunResult &result, raw_ostream &os) {
  os << "Ran " << formatCount(result.samples, "sample") << ", and wrote\n";
  eval::Table table("ll");
  for (TensorSpec output : result.outputs) {
    output.shape.insert(output.shape.begin(), result.samples);
    table.addRow({output.name, formatShape(output.shape)});
  }
  table.print(os);
}

static std::string formatNodes(const driver::KernelRecord &kernel) {
  if (kernel.nodes.empty())
    return eval::shorten(kernel.name);
  std::string text = eval::shorten(kernel.nodes.front());
  if (kernel.nodes.size() > 1)
    text += formatv(" and {0} more", kernel.nodes.size() - 1);
  return text;
}

/// Multiply-adds in each unit of `cost`.
static std::string formatRate(int64_t multiplyAdds, double cost) {
  if (multiplyAdds == 0 || cost == 0)
    return "";
  return eval::formatNumber("%.2f", static_cast<double>(multiplyAdds) / cost);
}

static void printProfile(const driver::BenchResult &result, raw_ostream &os) {
  const bool isTimed = result.latency.has_value();
  const bool isThreaded = result.threads > 1;
  eval::Table table("rrrrrrll");
  table.addRow({"kernel", isTimed ? "median" : "instructions", "share",
                "multiply-adds", isTimed ? "a ns" : "an instruction",
                isThreaded ? "threads" : "", "function", "ONNX nodes"});
  for (auto [number, entry] : enumerate(result.profile)) {
    const int64_t work = entry.kernel.multiplyAdds;
    table.addRow(
        {utostr(number),
         isTimed ? formatMilliseconds(entry.latency->medianMs)
                 : formatCount(entry.instructions),
         eval::formatNumber("%.1f%%", 100 * entry.share),
         work == 0 ? "" : formatCount(work),
         formatRate(work, isTimed ? 1e6 * entry.latency->medianMs
                                  : static_cast<double>(entry.instructions)),
         isThreaded
             ? itostr(std::min<int64_t>(entry.kernel.threads, result.threads))
             : "",
         entry.kernel.function, formatNodes(entry.kernel)});
  }
  os << '\n';
  table.print(os);
}

void driver::printText(const driver::BenchResult &result, raw_ostream &os) {
  os << makePrintable(result.name) << " for " << makePrintable(result.target);
  eval::Table table("lr");
  if (const std::optional<eval::Latency> &latency = result.latency) {
    os << ", " << formatCount(latency->runs, "call") << " on "
       << (result.threads == 1 ? "one thread"
                               : formatCount(result.threads, "thread"))
       << '\n';
    table.addRow({"median", formatMilliseconds(latency->medianMs)});
    table.addRow({"fastest", formatMilliseconds(latency->minMs)});
    table.addRow({"90th percentile", formatMilliseconds(latency->p90Ms)});
  } else {
    os << ", one call in QEMU\n";
    table.addRow({"instructions", formatCount(result.instructions)});
    table.addRow({"stack bytes used", formatCount(result.stackBytes)});
  }
  table.print(os);
  if (!result.profile.empty())
    printProfile(result, os);
}

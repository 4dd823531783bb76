//===- Reporting.cpp - Fills in a report ----------------------------------===//

#include "driver/Compare/Reporting.h"

#include "eval/SampleError.h"
#include "report/Text.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

report::Report driver::startReport(const Manifest &manifest,
                                   const quantizer::Plan &plan) {
  report::Report report;
  report.name = manifest.name;
  report.target = manifest.target;
  report.threads = manifest.threads;
  report.footprint = manifest.footprint;
  report.modelPath = plan.model.path;
  report.modelHash = plan.model.hash;
  report.storage = report::Storage::of(plan);
  return report;
}

void driver::skipComparison(report::Report &report, const Twine &reason,
                            const Listener &listener) {
  report.comparison.reset();
  report.emulation.reset();
  report.baselines.reset();
  report.whySkipped = reason.str();
  listener.warning("the comparison with FP32 is skipped: " + reason);
}

void driver::warnOfFindings(const eval::Accuracy &comparison,
                            const Listener &listener) {
  const std::optional<eval::Perplexity> &perplexity = comparison.perplexity;
  const bool labelsAreTokens = perplexity && perplexity->labelled;
  if (comparison.labelled && !comparison.getLabelledTopOne() &&
      !labelsAreTokens)
    listener.warning("the labels are not used: no output is one row of class "
                     "scores, one class number, or the scores of tokens");
  if (labelsAreTokens && perplexity->labelsRepeatInput)
    listener.warning("each label is its own position's token; to score the "
                     "next token, shift the labels or leave them out");
  for (const eval::OutputError &output : comparison.outputs) {
    const std::string &name = output.name;
    const eval::ErrorMeter &error = output.error;
    if (error.getNonFiniteMismatches() != 0)
      listener.warning(
          "output '" + name +
          "' differs from FP32 by a NaN or an infinity in " +
          report::formatCount(error.getNonFiniteMismatches(), "place"));
    else if (error.getNaNs() != 0)
      listener.warning("output '" + name + "' is NaN in " +
                       report::formatCount(error.getNaNs(), "place") +
                       ", as it is in FP32");
  }
}

Error driver::addComparison(report::Report &report, eval::Runner &reference,
                            eval::Runner &library, ArrayRef<eval::Layer> layers,
                            eval::SampleSource &samples,
                            const Listener &listener) {
  listener.progress("comparing with FP32 on " +
                    report::formatCount(samples.size(), "sample"));
  // How fast this machine runs C source says nothing of the user's device.
  const bool times = !report.emulation && report.target != "c99";
  Expected<eval::Comparison> comparison = eval::compare(
      reference, library, layers, samples, times, listener.advance);
  if (comparison) {
    warnOfFindings(*comparison, listener);
    report.comparison = std::move(*comparison);
    return Error::success();
  }
  if (report.dataRole != report::DataRole::Synthetic)
    return eval::blameFile(report.dataPath, comparison.takeError());
  return handleErrors(
      comparison.takeError(), [&](const eval::SampleError &fault) {
        skipComparison(report, "synthetic " + fault.message(), listener);
      });
}

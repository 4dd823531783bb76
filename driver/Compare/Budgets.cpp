//===- Budgets.cpp - Holds the real library to its budgets ----------------===//

#include "driver/Compare/CompareBuild.h"

#include "data/Subset.h"
#include "driver/Model/BuiltLibrary.h"
#include "report/Text.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

Error driver::checkBudgetApplies(Session &session) {
  const quantizer::Budget &budget = session.options.request.budget;
  if (!budget.limitsAccuracy())
    return Error::success();
  if (session.getSamples().isSynthetic())
    return createStringError("a budget for accuracy needs data");
  if (Error error = checkCanRun(session.getTarget()))
    return createStringError("a budget for accuracy cannot be confirmed: " +
                             toString(std::move(error)));
  if (!budget.maxDrop)
    return Error::success();
  Expected<eval::Runner &> reference = session.getReference();
  if (!reference)
    return reference.takeError();
  Expected<eval::Sample> first = eval::readFirstSample(session.getSamples());
  if (!first)
    return first.takeError();
  reference->takeUnitsForLogits();
  const auto classifier = eval::Classifier::find(*reference);
  if (classifier && (classifier->choosesClasses() || first->label))
    return Error::success();
  return createStringError(
      "--max-drop limits top-1, but no output is one row of class scores, or "
      "one class number; use --min-sqnr");
}

static report::BudgetCheck checkDrop(double limit,
                                     const eval::Accuracy &accuracy) {
  const eval::PairedCounts *counts = accuracy.getLabelledTopOne();
  const double drop = report::getPercent(counts ? counts->lost - counts->gained
                                                : accuracy.topOne->rows -
                                                      accuracy.topOne->agreeing,
                                         accuracy.samples);
  return {"--max-drop", "points", limit, drop, drop <= limit, !counts};
}

static report::BudgetCheck checkBytes(StringRef option, int64_t limit,
                                      int64_t bytes) {
  return {option.str(), "bytes", static_cast<double>(limit),
          static_cast<double>(bytes), bytes <= limit};
}

std::vector<report::BudgetCheck>
driver::checkBudget(const quantizer::Budget &budget,
                    const report::Report &report) {
  std::vector<report::BudgetCheck> checks;
  if (budget.maxDrop)
    checks.push_back(checkDrop(*budget.maxDrop, *report.comparison));
  if (budget.minSqnr) {
    const double decibels = report.comparison->getWorstDecibels();
    checks.push_back({"--min-sqnr", "dB", *budget.minSqnr, decibels,
                      decibels >= *budget.minSqnr});
  }
  if (budget.maxFlash)
    checks.push_back(checkBytes("--max-flash", *budget.maxFlash,
                                *report.footprint.getFlashBytes()));
  if (budget.maxRam)
    checks.push_back(
        checkBytes("--max-ram", *budget.maxRam,
                   report.footprint.arenaBytes + report.footprint.stateBytes));
  return checks;
}

std::string driver::describeMisses(ArrayRef<report::BudgetCheck> checks) {
  SmallVector<std::string> misses;
  for (const report::BudgetCheck &check : checks)
    if (!check.met)
      misses.push_back(check.option + " is " + check.formatLimit() +
                       ", but the library reaches " + check.formatMeasured());
  return join(misses, "; ");
}

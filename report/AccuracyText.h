//===- AccuracyText.h - The figures of a comparison, as text --------------===//

#ifndef PQ_REPORT_ACCURACYTEXT_H
#define PQ_REPORT_ACCURACYTEXT_H

#include "eval/Accuracy.h"
#include "report/Text.h"

namespace pq::report {

/// As in "31.4", "exact" or "-inf".
std::string formatDecibels(double decibels);
/// As in "31.2 dB about its mean, in channel 2 of axis 1".
std::string describe(const quantizer::Fidelity::Quantities &quantities);
/// All the figures that an output has, on one line.
std::string describe(const quantizer::Fidelity &fidelity);

std::string formatCosine(double cosine);

/// One figure of a build's accuracy.
struct Figure {
  std::string name;
  std::string value;
  /// FP32's own, and the change from it with its interval; or empty.
  std::string reference = {};
  std::string change = {};
};

/// Those of a classifier or a language model; none for another model.
std::vector<Figure> listFigures(const eval::Accuracy &accuracy);

/// One row for each of several builds that saw the same samples.
class AccuracyTable {
public:
  /// `headings` are those of the columns that come before the figures.
  AccuracyTable(std::vector<std::string> headings,
                const eval::Accuracy &example);

  void addRow(std::vector<std::string> cells, const eval::Accuracy &accuracy,
              bool isReference = false);
  void print(llvm::raw_ostream &os) const { table.print(os); }

private:
  Table table;
};

} // namespace pq::report

#endif // PQ_REPORT_ACCURACYTEXT_H

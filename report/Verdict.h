//===- Verdict.h - What a report comes to, in plain words -----------------===//

#ifndef PQ_REPORT_VERDICT_H
#define PQ_REPORT_VERDICT_H

#include "report/SweepReport.h"

namespace pq::report {

struct Verdict {
  enum class Tone : uint8_t { Good, Unsure, Bad };

  Tone tone = Tone::Unsure;
  std::string headline;
  /// Any may be empty.
  std::vector<std::string> paragraphs = {};
  /// Words to add to the command, which the last paragraph leads to; or empty.
  std::string options = {};
  /// What the headline was judged by, where the user did not say.
  std::string rule = {};
};

/// How simulated int8 compares, in one line; empty if it was not simulated.
std::string describeInt8(const Report &report);

Verdict reachVerdict(const Report &report);
Verdict reachVerdict(const SweepReport &report);

} // namespace pq::report

#endif // PQ_REPORT_VERDICT_H

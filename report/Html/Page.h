//===- Page.h - A report as one page that needs no other file -------------===//

#ifndef PQ_REPORT_HTML_PAGE_H
#define PQ_REPORT_HTML_PAGE_H

#include "report/Html/Details.h"
#include "report/SweepReport.h"

namespace pq::report {

/// The text of report.html.
std::string formatHtml(const Report &report, const Details &details);

std::string formatHtml(const SweepReport &report,
                       llvm::ArrayRef<std::string> warnings);

} // namespace pq::report

#endif // PQ_REPORT_HTML_PAGE_H

//===- PageDetails.h - Gathers what only report.html shows ----------------===//

#ifndef PQ_DRIVER_COMPARE_PAGEDETAILS_H
#define PQ_DRIVER_COMPARE_PAGEDETAILS_H

#include "driver/Session/Session.h"
#include "report/Html/Details.h"

namespace pq::driver {

/// Fills in the layers and the buffers.
void addLayout(report::Details &details, const Network &network,
               const quantizer::Plan &plan,
               const codegen::CompiledModel &compiled);

/// Fills in the tensors. The activations' values are FP32's, on as many of the
/// session's samples as is cheap.
void addTensors(report::Details &details, Session &session,
                const quantizer::Plan &plan);

/// A listener that passes everything on, and keeps of each warning what a page
/// may show: its first line, with no path that says where a file lies.
Listener keepWarnings(const Listener &listener, const ModelOptions &options,
                      std::vector<std::string> &warnings);

} // namespace pq::driver

#endif // PQ_DRIVER_COMPARE_PAGEDETAILS_H

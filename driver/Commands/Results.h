//===- Results.h - Prints what each command found -------------------------===//

#ifndef PQ_DRIVER_COMMANDS_RESULTS_H
#define PQ_DRIVER_COMMANDS_RESULTS_H

#include "driver/Options/Options.h"

namespace pq::driver {

// Each result prints as text for people, or as one JSON document.

void printText(const driver::QuantizeResult &result, llvm::raw_ostream &os);
void printText(const importer::Inspection &result, llvm::raw_ostream &os);
void printText(const driver::RunResult &result, llvm::raw_ostream &os);
void printText(const eval::Report &result, llvm::raw_ostream &os);
void printText(const driver::BenchResult &result, llvm::raw_ostream &os);
void printText(const eval::SweepReport &result, llvm::raw_ostream &os);

void printJson(const driver::QuantizeResult &result, llvm::raw_ostream &os);
void printJson(const importer::Inspection &result, llvm::raw_ostream &os);
void printJson(const driver::RunResult &result, llvm::raw_ostream &os);
void printJson(const eval::Report &result, llvm::raw_ostream &os);
void printJson(const driver::BenchResult &result, llvm::raw_ostream &os);
void printJson(const eval::SweepReport &result, llvm::raw_ostream &os);

} // namespace pq::driver

#endif // PQ_DRIVER_COMMANDS_RESULTS_H

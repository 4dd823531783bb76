//===- Values.h - Reads the values of options -----------------------------===//

#ifndef PQ_DRIVER_OPTIONS_VALUES_H
#define PQ_DRIVER_OPTIONS_VALUES_H

#include "driver/Options/Options.h"

namespace pq::driver {

/// Reads NAME=N.
llvm::Error readDim(llvm::StringRef text, importer::ImportOptions &pins);

/// Reads NAME[,NAME], where a backslash keeps a comma in a name.
llvm::Error readOutputs(llvm::StringRef text,
                        std::vector<std::string> &outputs);
llvm::Error readState(llvm::StringRef text, eval::StateNames &states);

/// Reads INPUT=1x3x224x224; no sizes make a scalar.
llvm::Error readShape(llvm::StringRef text, importer::ImportOptions &pins);

/// Reads INPUT=VALUE, and leaves VALUE to the importer, which knows its type.
llvm::Error readConstant(llvm::StringRef text, importer::ImportOptions &pins);

/// Reads PATTERN=F.
llvm::Error readOverride(llvm::StringRef text,
                         std::vector<quantizer::Override> &overrides);

llvm::Error readHooks(llvm::StringRef text, std::optional<PositFormat> &format);

llvm::Error readScales(llvm::StringRef text, quantizer::ScaleKind &scales);

/// Turns off each technique in a list with commas between.
llvm::Error readWithout(llvm::StringRef text,
                        quantizer::Techniques &techniques);

/// Reads `none`, `all`, or names with commas between.
llvm::Error
readBaselines(llvm::StringRef text,
              std::optional<std::vector<quantizer::Baseline>> &baselines);

/// Reads entries with commas between: F, W/A or `auto`.
llvm::Error readSweepEntries(llvm::StringRef text,
                             std::vector<driver::SweepEntry> &entries);

/// Reads points of top-1, from 0 to 100.
llvm::Error readPoints(llvm::StringRef text, std::optional<double> &points);
llvm::Error readDecibels(llvm::StringRef text, std::optional<double> &decibels);

/// Reads 4096, 64K, 1.5MiB or 200kB, with the suffixes of GNU's tools.
llvm::Error readBytes(llvm::StringRef text, std::optional<int64_t> &bytes);

/// Reads INPUT=SCALE,OFFSET, with a further pair for each further channel. A
/// number may be a fraction, as in 1/255.
llvm::Error readByteInput(llvm::StringRef text, driver::EntryOptions &entries);

/// Reads NAME=F or NAME=F,SCALE.
llvm::Error readRawTensor(llvm::StringRef text, driver::EntryOptions &entries);

llvm::Error readStage(llvm::StringRef text, std::set<driver::Stage> &stages);

/// The words that `readStage` accepts.
std::string listStages();

} // namespace pq::driver

#endif // PQ_DRIVER_OPTIONS_VALUES_H

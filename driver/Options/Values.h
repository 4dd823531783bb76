//===- Values.h - Reads the values of options -----------------------------===//

#ifndef PQ_DRIVER_OPTIONS_VALUES_H
#define PQ_DRIVER_OPTIONS_VALUES_H

#include "driver/Options/Options.h"

namespace pq::driver {

/// "expected FORM, but found 'TEXT'".
llvm::Error refuseValue(const llvm::Twine &form, llvm::StringRef text);

/// A posit with its es.
llvm::Expected<PositFormat> parsePosit(llvm::StringRef text);

/// `none`, `all`, or names with commas between.
llvm::Expected<std::vector<quantizer::Baseline>>
parseBaselines(llvm::StringRef text);

/// Points of top-1, from 0 to 100.
llvm::Expected<double> parsePoints(llvm::StringRef text);

llvm::Expected<double> parseDecibels(llvm::StringRef text);
llvm::Expected<int64_t> parseContext(llvm::StringRef text);

/// 4096, 64K, 1.5MiB or 200kB, with the suffixes of GNU's tools.
llvm::Expected<int64_t> parseBytes(llvm::StringRef text);

// These parse the VALUE of NAME=VALUE.

std::optional<int64_t> parseSize(llvm::StringRef text);

/// MIN..MAX.
std::optional<importer::SizeRange> parseRange(llvm::StringRef text);
/// 1x3x224x224; no sizes make a scalar.
std::optional<std::vector<int64_t>> parseShape(llvm::StringRef text);

/// SCALE,OFFSET for each channel. A number may be a fraction, as in 1/255.
std::optional<std::vector<codegen::ByteMapping>>
parseByteMappings(llvm::StringRef text);

/// F or F,SCALE.
std::optional<codegen::RawCoding> parseRawCoding(llvm::StringRef text);

// Each of these adds one use of an option that may be repeated.

llvm::Error readColumns(llvm::StringRef text,
                        std::vector<std::string> &columns);

/// Reads NAME[,NAME], where a backslash keeps a comma in a name.
llvm::Error readOutputs(llvm::StringRef text,
                        std::vector<std::string> &outputs);
llvm::Error readState(llvm::StringRef text, eval::StateNames &states);

/// Reads PATTERN=F.
llvm::Error readOverride(llvm::StringRef text,
                         std::vector<quantizer::Override> &overrides);

/// Turns off each technique in a list with commas between.
llvm::Error readWithout(llvm::StringRef text,
                        quantizer::Techniques &techniques);

/// Reads entries with commas between: F, W/A or `auto`.
llvm::Error readSweepEntries(llvm::StringRef text,
                             std::vector<SweepEntry> &entries);

llvm::Error readStage(llvm::StringRef text, std::set<Stage> &stages);

/// The words that `readStage` accepts.
std::string listStages();

} // namespace pq::driver

#endif // PQ_DRIVER_OPTIONS_VALUES_H

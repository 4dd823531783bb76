//===- PreprocessingOptions.h - How a user asks for preprocessing ---------===//

#ifndef PQ_DATA_PREPROCESSINGOPTIONS_H
#define PQ_DATA_PREPROCESSINGOPTIONS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <map>
#include <string>

namespace pq::eval {

/// Values by name, as on the command line: {"crop", "224"} is `--crop 224`. A
/// plan records its preprocessing in the same form.
using PreprocessingOptions = std::map<std::string, std::string>;

struct PreprocessingOption {
  llvm::StringLiteral name;
  llvm::StringLiteral valueName;
  llvm::StringLiteral description;
};

std::vector<PreprocessingOption> listPreprocessingOptions();

/// Refuses a value that suits no model.
llvm::Error checkPreprocessingOption(llvm::StringRef name,
                                     llvm::StringRef value);

} // namespace pq::eval

#endif // PQ_DATA_PREPROCESSINGOPTIONS_H

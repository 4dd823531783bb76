//===- CNames.h - Turns a model's text into C -----------------------------===//

#ifndef PQ_CODEGEN_LIBRARY_CNAMES_H
#define PQ_CODEGEN_LIBRARY_CNAMES_H

#include "dialect/NN/IR/TensorSpec.h"

namespace pq::codegen {

/// A string literal that holds exactly the bytes of `text`, in plain ASCII.
std::string quoteForC(llvm::StringRef text);

/// Distinct names for the inputs and then the outputs, none of them `arena` or
/// a word that C or C++ has taken.
std::vector<std::string> nameParameters(const Signature &signature);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LIBRARY_CNAMES_H

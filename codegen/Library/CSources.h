//===- CSources.h - The C files that go with a library --------------------===//

#ifndef PQ_CODEGEN_LIBRARY_CSOURCES_H
#define PQ_CODEGEN_LIBRARY_CSOURCES_H

#include "dialect/NN/IR/TensorSpec.h"

#include "llvm/Support/raw_ostream.h"

#include <map>

namespace pq::codegen {

struct Board;
struct CompiledModel;

void emitHeader(const CompiledModel &model, llvm::StringRef preprocessing,
                llvm::raw_ostream &os);
/// Only for a target that is C source.
void emitSource(const CompiledModel &model, llvm::raw_ostream &os);
void emitExample(const CompiledModel &model, llvm::raw_ostream &os);

enum class SketchEntry : uint8_t { Main, AppMain, SetupAndLoop };

/// The example of a package, in the C that is also C++.
std::string emitSketch(const CompiledModel &model, SketchEntry entry);

/// Declares an example's inputs and outputs, and returns them as further
/// arguments of a call.
std::string declareBuffers(const CompiledModel &model, llvm::raw_ostream &os);

/// The example for a core with no OS and all that builds it, by file name.
std::map<std::string, std::string> emitFirmware(const CompiledModel &model,
                                                const Board &board);

/// The ES module, its types and a page, by file name.
std::map<std::string, std::string> emitWebFiles(const CompiledModel &model);

/// A string literal that holds exactly the bytes of `text`, in plain ASCII.
std::string quoteForC(llvm::StringRef text);

/// Distinct names for the inputs and then the outputs, none of them `arena` or
/// a word that C or C++ has taken.
std::vector<std::string> nameParameters(const Signature &signature);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LIBRARY_CSOURCES_H

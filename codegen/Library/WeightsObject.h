//===- WeightsObject.h - A model's weights as an object file --------------===//

#ifndef PQ_CODEGEN_LIBRARY_WEIGHTSOBJECT_H
#define PQ_CODEGEN_LIBRARY_WEIGHTSOBJECT_H

#include "llvm/Support/Error.h"

#include <string>

namespace pq::codegen {

struct CompiledModel;

std::string getWeightsSymbol(const CompiledModel &model);

/// A relocatable ELF object that defines the weights' symbol: hidden, aligned
/// and read-only, in a section of its own that a linker script can place.
llvm::Expected<llvm::SmallVector<char, 0>>
emitWeightsObject(const CompiledModel &model);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LIBRARY_WEIGHTSOBJECT_H

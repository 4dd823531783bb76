//===- CSources.h - The C files that go with a library --------------------===//

#ifndef PQ_CODEGEN_LIBRARY_CSOURCES_H
#define PQ_CODEGEN_LIBRARY_CSOURCES_H

#include "llvm/Support/raw_ostream.h"

namespace pq::codegen {

struct CompiledModel;

void emitHeader(const CompiledModel &model, llvm::raw_ostream &os);
void emitExample(const CompiledModel &model, llvm::raw_ostream &os);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LIBRARY_CSOURCES_H

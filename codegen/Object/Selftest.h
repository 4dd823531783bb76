//===- Selftest.h - Checks a stored sample on the device ------------------===//
//
// NAME_selftest takes one checksum of the weights and of every kernel's result.
// What it should be is known only once the library has run, and is then written
// into the finished object.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_CODEGEN_OBJECT_SELFTEST_H
#define PQ_CODEGEN_OBJECT_SELFTEST_H

#include "codegen/Object/Compile.h"

namespace pq::codegen {

/// Rounds a large float input to 256 values, those of `preferred` if that is
/// given, so that it takes a quarter of the flash.
StoredInput storeInput(const TensorSpec &input, llvm::ArrayRef<char> bytes,
                       const std::optional<ByteCoding> &preferred);

/// The bytes that NAME_invoke would take in its place.
std::vector<char> decode(const StoredInput &input);

/// Writes the checksum of the weights, and then of the kernels' results.
llvm::Error setSelftestChecksum(CompiledModel &model, Checksum expected);

} // namespace pq::codegen

#endif // PQ_CODEGEN_OBJECT_SELFTEST_H

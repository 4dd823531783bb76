//===- Alignment.h - The alignment that generated code assumes ------------===//

#ifndef PQ_CODEGEN_TARGET_ALIGNMENT_H
#define PQ_CODEGEN_TARGET_ALIGNMENT_H

#include <cstdint>

namespace pq::codegen {

/// Of the arena and of the weights, in bytes. The C interface fixes it.
inline constexpr int64_t abiAlignment = 64;

} // namespace pq::codegen

#endif // PQ_CODEGEN_TARGET_ALIGNMENT_H

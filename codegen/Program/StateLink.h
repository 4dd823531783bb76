//===- StateLink.h - An output that is the next call's input --------------===//

#ifndef PQ_CODEGEN_PROGRAM_STATELINK_H
#define PQ_CODEGEN_PROGRAM_STATELINK_H

#include <cstddef>

namespace pq::codegen {

/// Places in a signature. The two tensors have one type and one shape.
struct StateLink {
  size_t output = 0;
  size_t input = 0;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_PROGRAM_STATELINK_H

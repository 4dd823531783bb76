//===- InputCheck.h - What an entry point refuses in an input -------------===//

#ifndef PQ_CODEGEN_PROGRAM_INPUTCHECK_H
#define PQ_CODEGEN_PROGRAM_INPUTCHECK_H

#include <cstdint>

namespace pq::codegen {

enum class InputCheck : uint8_t { None, Nan, NanAndInfinity };

} // namespace pq::codegen

#endif // PQ_CODEGEN_PROGRAM_INPUTCHECK_H

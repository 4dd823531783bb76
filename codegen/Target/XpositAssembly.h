//===- XpositAssembly.h - Xposit for an assembler that lacks it -----------===//

#ifndef PQ_CODEGEN_TARGET_XPOSITASSEMBLY_H
#define PQ_CODEGEN_TARGET_XPOSITASSEMBLY_H

#include "posit/Xposit.h"

#include "llvm/ADT/Twine.h"
#include "llvm/Support/FormatVariadic.h"

namespace pq::codegen {

/// An op on `registers`. `.insn` calls a posit register by the integer register
/// of its number.
inline std::string spellXposit(xposit::Encoding encoding, xposit::Op op,
                               const llvm::Twine &registers) {
  const xposit::Fields fields = xposit::getFields(encoding);
  return llvm::formatv(".insn r {0}, {1}, {2}, {3}", fields.opcode,
                       fields.registerFunct3, xposit::getFunct7(op),
                       registers.str());
}

} // namespace pq::codegen

#endif // PQ_CODEGEN_TARGET_XPOSITASSEMBLY_H

//===- Definitions.h - The symbols of an object in any format -------------===//

#ifndef PQ_CODEGEN_OBJECT_DEFINITIONS_H
#define PQ_CODEGEN_OBJECT_DEFINITIONS_H

#include "llvm/Object/ObjectFile.h"

namespace pq::codegen {

/// A function or a constant. Its bytes lie within the object.
struct Definition {
  llvm::StringRef name;
  /// Up to the next symbol.
  llvm::StringRef bytes;
  bool isCode;
  bool isGlobal;
};

/// LLVM must have written the object.
std::vector<Definition> listDefinitions(const llvm::object::ObjectFile &file);

/// Without Mach-O's underscore.
llvm::StringRef getNameInC(const llvm::object::SymbolRef &symbol);

/// Whether an undefined symbol is one that every link has, and that no library
/// function stands behind.
bool isLinkersOwn(llvm::StringRef name);

} // namespace pq::codegen

#endif // PQ_CODEGEN_OBJECT_DEFINITIONS_H

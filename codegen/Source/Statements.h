//===- Statements.h - The lines of a C function, and its variables --------===//

#ifndef PQ_CODEGEN_SOURCE_STATEMENTS_H
#define PQ_CODEGEN_SOURCE_STATEMENTS_H

#include "codegen/Source/Expressions.h"

namespace pq::codegen {

class Statements {
public:
  /// Lines that end in `{` indent those after them, up to one that starts with
  /// `}`.
  void add(const llvm::Twine &line) { lines.push_back(line.str()); }

  /// Returns a name that nothing in the function has yet.
  std::string makeName(llvm::StringRef stem);

  /// Returns the name of a new variable.
  Expression declare(llvm::StringRef type, llvm::StringRef stem,
                     llvm::StringRef initial);

  /// Marks as used each of `parameters`, and each variable, that nothing reads.
  std::string print(llvm::ArrayRef<std::string> parameters) const;

private:
  std::vector<std::string> lines;
  /// The variable that a line declares, by the line's number.
  std::map<size_t, std::string> declared;
  int64_t names = 0;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_SOURCE_STATEMENTS_H

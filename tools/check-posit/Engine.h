//===- Engine.h - The implementations under test --------------------------===//

#ifndef PQ_TOOLS_CHECK_POSIT_ENGINE_H
#define PQ_TOOLS_CHECK_POSIT_ENGINE_H

#include "tools/check-posit/Operation.h"

#include "llvm/Support/Error.h"

#include <memory>

namespace pq::check {

/// An array of numbers as C stores them, padded for the widest vector.
class Column {
public:
  static constexpr size_t padding = 64;

  Column(const NumberType &type, size_t count)
      : stride(type.getStorageBytes()),
        words(((count + padding) * stride) / 8 + 1) {}

  void *at(size_t index) {
    return reinterpret_cast<char *>(words.data()) + (index * stride);
  }
  uint64_t get(size_t index);
  void set(size_t index, uint64_t bits);

private:
  size_t stride;
  std::vector<uint64_t> words;
};

/// Cases of one operation, with a column for each operand.
struct Batch {
  Batch(const Operation &operation, llvm::ArrayRef<uint64_t> rows,
        size_t arity);

  const Operation &operation;
  size_t count;
  std::vector<Column> operands;
};

/// One way to compute the operations of one format.
struct Engine {
  std::string name;
  /// Returns false if the engine lacks the operation.
  std::function<bool(Batch &, Column &results)> run;
};

/// The scalar entry points, the array entry points and the tables.
std::vector<Engine> getLibraryEngines();

/// The values of --engine that name a lowering.
std::vector<llvm::StringRef> getLoweringNames();

/// Compiles the operations of one format, as scalars and as vectors.
llvm::Expected<std::vector<Engine>>
compileEngines(llvm::StringRef lowering, llvm::ArrayRef<Operation> operations);

} // namespace pq::check

#endif // PQ_TOOLS_CHECK_POSIT_ENGINE_H

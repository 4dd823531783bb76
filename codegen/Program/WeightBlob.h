//===- WeightBlob.h - All of a model's constants, in one block ------------===//

#ifndef PQ_CODEGEN_PROGRAM_WEIGHTBLOB_H
#define PQ_CODEGEN_PROGRAM_WEIGHTBLOB_H

#include "codegen/Target/Target.h"

#include "mlir/IR/BuiltinAttributes.h"

#include <functional>
#include <map>

namespace pq::codegen {

/// Hands out offsets first and writes the bytes last, so that no weight is held
/// twice.
class WeightBlob {
public:
  /// The source data, and the numbers that say how it is laid out.
  using Key = std::pair<const void *, std::vector<int64_t>>;
  /// Is given zeroed memory.
  using Filler = std::function<void(llvm::MutableArrayRef<char>)>;

  explicit WeightBlob(const Target &target);

  /// Returns the offset, which is the earlier one for a known key.
  int64_t add(Key key, int64_t bytes, Filler fill);
  int64_t addBytes(std::vector<char> bytes);

  /// Keeps this many bytes readable after what has been added.
  void reserveSlack(int64_t bytes) {
    readable = std::max(readable, used + bytes);
  }

  int64_t getSize() const { return std::max(used, readable); }
  mlir::DenseResourceElementsAttr build(mlir::MLIRContext *context) const;

private:
  struct Item {
    int64_t offset;
    int64_t bytes;
    Filler fill;
  };

  int64_t append(int64_t bytes, int64_t alignment, Filler fill);

  int64_t tensorAlignment;
  std::vector<Item> items;
  std::map<Key, int64_t> offsets;
  int64_t used = 0;
  int64_t readable = 0;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_PROGRAM_WEIGHTBLOB_H

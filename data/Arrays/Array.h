//===- Array.h - What every form of data is read as -----------------------===//

#ifndef PQ_DATA_ARRAYS_ARRAY_H
#define PQ_DATA_ARRAYS_ARRAY_H

#include "dialect/NN/IR/TensorSpec.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/FunctionExtras.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace pq::eval {

struct Preprocessing;
struct TableForm;

/// Fills a buffer with the next bytes; from a stream of elements, with whole
/// elements. An early end is an error.
using ByteStream =
    llvm::unique_function<llvm::Error(llvm::MutableArrayRef<char>)>;
using StreamOrError = llvm::Expected<ByteStream>;

/// Each call of `makePiece` replaces its argument with the next piece. It is an
/// error if there is none.
ByteStream
joinPieces(llvm::unique_function<llvm::Error(std::vector<char> &)> makePiece);

inline constexpr llvm::StringLiteral labelsName = "labels";

struct LabelText {
  std::string text;
  /// Where it first occurs.
  std::string place;
};

/// An array that stays in its file until it is read. A new form of data is a
/// new subclass; `Dataset` applies the rules for names, shapes and types.
class Array {
public:
  /// The name is empty where the file gives none.
  explicit Array(std::string name) : name(std::move(name)) {}
  virtual ~Array() = default;

  llvm::StringRef getName() const { return name; }

  /// An error says why the elements cannot be read. It matters only if the
  /// array is used: a file may keep class names beside its samples.
  virtual llvm::Expected<TensorSpec> getSpec() const = 0;

  /// Streams the elements in row-major order and this machine's byte order.
  virtual StreamOrError open() const = 0;

  /// If the samples differ in shape, that of each.
  /// `getSpec` then gives their bounds, and the stream has no padding.
  virtual llvm::ArrayRef<std::vector<int64_t>> getSampleShapes() const {
    return {};
  }

  /// For an array with one file for each sample, their paths within the folder.
  virtual llvm::ArrayRef<std::string> getSampleFiles() const { return {}; }

  /// The file or the line of a sample, for a message; may be empty.
  virtual std::string locateSample(int64_t sample) const {
    return getSampleFiles().empty() ? "" : getSampleFiles()[sample];
  }

  /// Null unless the array is from a table.
  virtual const TableForm *getTableForm() const { return nullptr; }

  /// For labels as they were written, the text that each value stands for.
  virtual llvm::ArrayRef<LabelText> getLabelTexts() const { return {}; }

  /// Null unless the array is made from pictures.
  virtual const Preprocessing *getPreprocessing() const { return nullptr; }

  /// The labels that the places of its files imply for a model with these
  /// outputs; empty if they imply none.
  virtual llvm::Expected<std::vector<int64_t>>
  inferLabels(llvm::ArrayRef<TensorSpec> outputs) const {
    return std::vector<int64_t>();
  }

private:
  std::string name;
};

using ArrayList = std::vector<std::shared_ptr<const Array>>;

} // namespace pq::eval

#endif // PQ_DATA_ARRAYS_ARRAY_H

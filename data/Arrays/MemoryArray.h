//===- MemoryArray.h - An array that is small enough to hold --------------===//

#ifndef PQ_DATA_ARRAYS_MEMORYARRAY_H
#define PQ_DATA_ARRAYS_MEMORYARRAY_H

#include "data/Arrays/Array.h"

namespace pq::eval {

class MemoryArray : public Array {
public:
  MemoryArray(TensorSpec spec, std::vector<char> bytes)
      : Array(spec.name), spec(std::move(spec)),
        owner(std::make_shared<std::vector<char>>(std::move(bytes))),
        bytes(*owner) {}

  /// Borrows `size` bytes, which must outlive the array and its streams.
  MemoryArray(TensorSpec spec, const char *data, size_t size,
              std::vector<std::vector<int64_t>> sampleShapes = {})
      : Array(spec.name), spec(std::move(spec)), bytes(data, size),
        sampleShapes(std::move(sampleShapes)) {}

  llvm::Expected<TensorSpec> getSpec() const override { return spec; }
  StreamOrError open() const override;
  llvm::ArrayRef<std::vector<int64_t>> getSampleShapes() const override {
    return sampleShapes;
  }

private:
  TensorSpec spec;
  std::shared_ptr<const std::vector<char>> owner;
  llvm::ArrayRef<char> bytes;
  std::vector<std::vector<int64_t>> sampleShapes;
};

/// An array that is an error only if it is used.
std::shared_ptr<const Array> makeFaultyArray(llvm::StringRef name,
                                             llvm::Error error);

} // namespace pq::eval

#endif // PQ_DATA_ARRAYS_MEMORYARRAY_H

//===- MemoryArray.cpp - An array that is small enough to hold ------------===//

#include "data/Arrays/MemoryArray.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

namespace {
class FaultyArray final : public Array {
public:
  FaultyArray(StringRef name, Error error)
      : Array(name.str()), message(toString(std::move(error))) {}

  Expected<TensorSpec> getSpec() const override {
    return createStringError(message);
  }
  StreamOrError open() const override { return createStringError(message); }

private:
  std::string message;
};
} // namespace

StreamOrError MemoryArray::open() const {
  return [owner = owner,
          unread = bytes](MutableArrayRef<char> buffer) mutable -> Error {
    if (buffer.size() > unread.size())
      return createStringError("it ends too early");
    llvm::copy(unread.take_front(buffer.size()), buffer.begin());
    unread = unread.drop_front(buffer.size());
    return Error::success();
  };
}

ByteStream
eval::joinPieces(unique_function<Error(std::vector<char> &)> makePiece) {
  return [makePiece = std::move(makePiece), piece = std::vector<char>(),
          unread =
              ArrayRef<char>()](MutableArrayRef<char> buffer) mutable -> Error {
    while (!buffer.empty()) {
      if (unread.empty()) {
        if (Error error = makePiece(piece))
          return error;
        unread = piece;
      }
      const size_t count = std::min(buffer.size(), unread.size());
      llvm::copy(unread.take_front(count), buffer.begin());
      unread = unread.drop_front(count);
      buffer = buffer.drop_front(count);
    }
    return Error::success();
  };
}

std::shared_ptr<const Array> eval::makeFaultyArray(StringRef name,
                                                   Error error) {
  return std::make_shared<FaultyArray>(name, std::move(error));
}

//===- MemoryArray.cpp - An array that is small enough to hold ------------===//

#include "data/Arrays/MemoryArray.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

namespace {
class MemoryStream final : public ByteStream {
public:
  MemoryStream(std::shared_ptr<const void> owner, ArrayRef<char> bytes)
      : owner(std::move(owner)), unread(bytes) {}

  Error read(MutableArrayRef<char> buffer) override {
    if (buffer.size() > unread.size())
      return createStringError("it ends too early");
    llvm::copy(unread.take_front(buffer.size()), buffer.begin());
    unread = unread.drop_front(buffer.size());
    return Error::success();
  }

private:
  std::shared_ptr<const void> owner;
  ArrayRef<char> unread;
};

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
  return std::make_unique<MemoryStream>(owner, bytes);
}

std::shared_ptr<const Array> eval::makeFaultyArray(StringRef name,
                                                   Error error) {
  return std::make_shared<FaultyArray>(name, std::move(error));
}

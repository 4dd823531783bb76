//===- PiecewiseStream.h - A stream that is made a piece at a time --------===//

#ifndef PQ_DATA_ARRAYS_PIECEWISESTREAM_H
#define PQ_DATA_ARRAYS_PIECEWISESTREAM_H

#include "data/Arrays/Array.h"

namespace pq::eval {

class PiecewiseStream : public ByteStream {
public:
  llvm::Error read(llvm::MutableArrayRef<char> buffer) final {
    while (!buffer.empty()) {
      if (unread.empty()) {
        if (llvm::Error error = makePiece(piece))
          return error;
        unread = piece;
      }
      size_t count = std::min(buffer.size(), unread.size());
      llvm::copy(unread.take_front(count), buffer.begin());
      unread = unread.drop_front(count);
      buffer = buffer.drop_front(count);
    }
    return llvm::Error::success();
  }

private:
  /// Replaces `bytes` with the next piece. It is an error if there is none.
  virtual llvm::Error makePiece(std::vector<char> &bytes) = 0;

  std::vector<char> piece;
  llvm::ArrayRef<char> unread;
};

} // namespace pq::eval

#endif // PQ_DATA_ARRAYS_PIECEWISESTREAM_H

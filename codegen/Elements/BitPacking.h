//===- BitPacking.h - Constants that take only their own bits -------------===//
//
// Element i of width w has the bits from i * w on, least significant first.
// There are no blocks, so nothing is padded and a vector may start anywhere.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_CODEGEN_ELEMENTS_BITPACKING_H
#define PQ_CODEGEN_ELEMENTS_BITPACKING_H

#include "codegen/Loops/Emitter.h"

#include "llvm/Support/Endian.h"

namespace pq::codegen {

/// Elements of `width` bits, which are loaded as the type of `storage`.
struct PackedBuffer {
  Buffer storage;
  int64_t width = 0;
};

/// As Emitter::load. Narrow elements are sign-extended.
Lanes loadPacked(Emitter &emitter, PackedBuffer buffer, const Index &offset);

/// The int16 that `table` has for each element's bits, if the target can do
/// that without first taking the elements apart.
std::optional<Lanes> lookUpPacked(Emitter &emitter, PackedBuffer buffer,
                                  const Index &offset,
                                  llvm::ArrayRef<int64_t> table);

/// Packs elements of up to 32 bits. The last are written when it is destroyed.
class BitWriter {
public:
  BitWriter(llvm::MutableArrayRef<char> out, int64_t width)
      : next(out.data()), width(width) {}
  BitWriter(const BitWriter &) = delete;
  BitWriter &operator=(const BitWriter &) = delete;
  ~BitWriter() {
    for (; pendingBits > 0; pendingBits -= CHAR_BIT, pending >>= CHAR_BIT)
      *next++ = static_cast<char>(pending);
  }

  void write(int64_t element) {
    pending |= (element & llvm::maxUIntN(width)) << pendingBits;
    pendingBits += width;
    if (pendingBits < wordBits)
      return;
    llvm::support::endian::write32le(next, pending);
    next += wordBits / CHAR_BIT;
    pending >>= wordBits;
    pendingBits -= wordBits;
  }

private:
  static constexpr int64_t wordBits = 32;

  char *next;
  int64_t width;
  uint64_t pending = 0;
  int64_t pendingBits = 0;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_ELEMENTS_BITPACKING_H

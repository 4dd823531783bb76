//===- BitPacking.cpp - Constants that take only their own bits -----------===//

#include "codegen/Elements/BitPacking.h"
#include "codegen/IR/ConstantPool.h"
#include "codegen/Reals/Bits.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// A byte shuffle is one instruction if it stays within this many bytes.
static constexpr int64_t chunkBytes = packedOverreadBytes;
static constexpr int nibbleBits = 4;

namespace {
/// Neighbouring elements, one for each lane.
struct Run {
  /// The byte in which the first element starts, and the bit within it.
  Buffer bytes;
  Index phase;
  int64_t width;
  int64_t lanes;

  /// Leaves out a phase that only the running code knows.
  int64_t getFirstBit(int64_t lane) const {
    return (lane * width) + (phase.isConstant() ? phase.getConstant() : 0);
  }
};
} // namespace

/// Widens each byte to two, and moves its upper half into the second.
static Lanes spreadNibbles(Emitter &emitter, const Run &run) {
  Lanes bytes = emitter.load(run.bytes, emitter.getLaneNumber(run.lanes / 2));
  Lanes pairs = extendUnsigned(emitter, bytes, emitter.getI16Type());
  return reinterpret(emitter, pairs | (pairs << nibbleBits),
                     emitter.getI8Type())
      .to(emitter.getIntegerType(nibbleBits));
}

/// The narrowest lane that holds any element along with the bits before it in
/// its first byte.
static int64_t chooseWindowBits(const Run &run) {
  int64_t lead = 0;
  for (int64_t lane = 0; lane < run.lanes; ++lane)
    lead = std::max(lead, run.getFirstBit(lane) % CHAR_BIT);
  if (!run.phase.isConstant())
    lead += CHAR_BIT - 1;
  return std::max<int64_t>(
      2 * int64_t{CHAR_BIT},
      static_cast<int64_t>(llvm::PowerOf2Ceil(lead + run.width)));
}

/// Gives each lane the bytes from the one in which its element starts.
static Lanes loadWindows(Emitter &emitter, const Run &run, int64_t windowBits) {
  int64_t windowBytes = windowBits / CHAR_BIT;
  int64_t chunkLanes = chunkBytes / windowBytes;
  auto getByte = [&](int64_t lane) { return run.getFirstBit(lane) / CHAR_BIT; };

  SmallVector<Lanes> chunks;
  SmallVector<int64_t> mask;
  int64_t start = 0;
  for (int64_t first = 0; first < run.lanes; first += chunkLanes) {
    int64_t end = std::min(first + chunkLanes, run.lanes);
    if (first > 0 && getByte(end - 1) + windowBytes <= start + chunkBytes) {
      chunks.push_back(chunks.back());
    } else {
      start = getByte(first);
      chunks.push_back(
          emitter.load(run.bytes, emitter.getLaneNumber(chunkBytes) + start));
    }
    for (int64_t lane = first; lane < end; ++lane)
      for (int64_t byte = 0; byte < windowBytes; ++byte)
        mask.push_back((first * windowBytes) + getByte(lane) - start + byte);
  }
  chunks.resize(llvm::PowerOf2Ceil(chunks.size()), chunks.back());
  Lanes joined = concatenate(emitter, chunks);
  Value windows = vector::ShuffleOp::create(emitter, joined, joined, mask);
  return reinterpret(emitter, emitter.wrap(windows),
                     emitter.getIntegerType(windowBits));
}

/// Shifts each element to the top of its window, and back down with its sign.
static Lanes extractRun(Emitter &emitter, const Run &run) {
  int64_t windowBits = chooseWindowBits(run);
  Lanes windows = loadWindows(emitter, run, windowBits);
  if (!run.phase.isConstant())
    windows =
        windows >> emitter.materialize(run.phase).to(windows.getElementType());
  int64_t spare = windowBits - run.width;
  SmallVector<APInt> distances;
  for (int64_t lane = 0; lane < run.lanes; ++lane)
    distances.emplace_back(windowBits,
                           spare - (run.getFirstBit(lane) % CHAR_BIT));
  Value toTop = arith::ConstantOp::create(
      emitter,
      DenseElementsAttr::get(cast<VectorType>(windows.getType()), distances));
  Lanes raised = windows << toTop;
  return emitter.wrap(
      arith::ShRSIOp::create(emitter, raised, raised.like(spare)));
}

static Run findRun(Emitter &emitter, PackedBuffer buffer, const Index &offset) {
  int64_t lanes = offset.getLanes();
  Index bit = (offset - emitter.getLaneNumber(lanes)) * buffer.width;
  Index byte = emitter.floorDiv(bit, CHAR_BIT);
  return {emitter.advance({buffer.storage.pointer, emitter.getI8Type()}, byte),
          bit - byte * CHAR_BIT, buffer.width, lanes};
}

static Lanes loadRun(Emitter &emitter, PackedBuffer buffer,
                     const Index &offset) {
  const Run run = findRun(emitter, buffer, offset);
  bool isWholeBytes = run.phase.isConstant() && run.getFirstBit(0) == 0 &&
                      run.lanes % 2 == 0 && run.lanes > 2;
  return run.width == nibbleBits && isWholeBytes ? spreadNibbles(emitter, run)
                                                 : extractRun(emitter, run);
}

/// A core that cannot load unaligned words pays for each of their bytes.
static Type chooseWordType(Emitter &emitter, int64_t width) {
  int64_t lead = CHAR_BIT - std::gcd(width, int64_t{CHAR_BIT});
  int64_t least = emitter.getIsa().isScalar() ? CHAR_BIT : 32;
  return emitter.getIntegerType(
      llvm::PowerOf2Ceil(std::max(least, lead + width)));
}

/// Loads a word for each lane.
static Lanes loadScattered(Emitter &emitter, PackedBuffer buffer,
                           const Index &offset) {
  Type wordType = chooseWordType(emitter, buffer.width);
  Lanes bits = emitter.materialize(offset * buffer.width);
  Lanes bytes = bits >> llvm::countr_zero(unsigned{CHAR_BIT});
  auto loadWord = [&](Value byte) -> Value {
    Value pointer = buffer.storage.pointer;
    Value address = LLVM::GEPOp::create(emitter, pointer.getType(),
                                        emitter.getI8Type(), pointer, byte);
    return LLVM::LoadOp::create(emitter, wordType, address, /*alignment=*/1);
  };
  auto loadWords = [&]() -> Value {
    SmallVector<Value> words;
    for (int64_t lane = 0; lane < bytes.size(); ++lane)
      words.push_back(
          loadWord(vector::ExtractOp::create(emitter, bytes, lane)));
    return vector::FromElementsOp::create(
        emitter, withElementType(bytes.getType(), wordType), words);
  };
  Lanes words = emitter.wrap(bytes.size() == 1 ? loadWord(bytes) : loadWords());
  return (words >> (bits & (CHAR_BIT - 1)).to(wordType))
      .to(emitter.getIntegerType(buffer.width));
}

Lanes codegen::loadPacked(Emitter &emitter, PackedBuffer buffer,
                          const Index &offset) {
  Type type = buffer.storage.elementType;
  if (buffer.width >= type.getIntOrFloatBitWidth())
    return emitter.load(buffer.storage, offset);
  return (offset.getLaneStride() == 1 && !emitter.getIsa().isScalar()
              ? loadRun(emitter, buffer, offset)
              : loadScattered(emitter, buffer, offset))
      .to(type);
}

std::optional<Lanes> codegen::lookUpPacked(Emitter &emitter,
                                           PackedBuffer buffer,
                                           const Index &offset,
                                           ArrayRef<int64_t> table) {
  const VectorIsa &isa = emitter.getIsa();
  const int64_t lanes = isa.registerBytes / 2;
  if (isa.wordLookup.empty() || std::ssize(table) > lanes ||
      std::ssize(table) != 1 << buffer.width || offset.getLaneStride() != 1 ||
      offset.getLanes() % lanes != 0)
    return std::nullopt;
  const Run run = findRun(emitter, buffer, offset);
  if (!run.phase.isConstant() || run.getFirstBit(0) != 0)
    return std::nullopt;

  // The lookup sees some bits of the next element too, so the table repeats.
  SmallVector<int16_t> entries;
  SmallVector<int16_t> distances;
  SmallVector<int64_t> mask;
  for (int64_t lane : llvm::seq(lanes)) {
    const int64_t bit = run.getFirstBit(lane);
    entries.push_back(static_cast<int16_t>(table[lane % table.size()]));
    distances.push_back(static_cast<int16_t>(bit % CHAR_BIT));
    mask.append({bit / CHAR_BIT, (bit + run.width - 1) / CHAR_BIT});
  }
  auto type = VectorType::get(lanes, emitter.getI16Type());
  auto makeConstant = [&](ArrayRef<int16_t> values) -> Value {
    return arith::ConstantOp::create(emitter,
                                     DenseElementsAttr::get(type, values));
  };
  const int64_t bytes = lanes * run.width / CHAR_BIT;
  SmallVector<Lanes> pieces;
  for (int64_t piece : llvm::seq(run.lanes / lanes)) {
    Lanes loaded = emitter.load(
        run.bytes, emitter.getLaneNumber(llvm::alignTo(bytes, chunkBytes)) +
                       (piece * bytes));
    Lanes windows = reinterpret(
        emitter,
        emitter.wrap(vector::ShuffleOp::create(emitter, loaded, loaded, mask)),
        emitter.getI16Type());
    pieces.push_back(
        emitter.wrap(LLVM::CallIntrinsicOp::create(
                         emitter, type, emitter.getStringAttr(isa.wordLookup),
                         ValueRange{makeConstant(entries),
                                    Value(windows >> makeConstant(distances))})
                         .getResult(0)));
  }
  return concatenate(emitter, pieces);
}

//===- Workspace.cpp - Where a call's buffers lie on an emulated core -----===//

#include "execution/Emulator/Workspace.h"

#include "codegen/Target/Target.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::codegen;
using namespace pq::execution;

static constexpr uint64_t guardBytes = 1024;

/// Calls take turns to fill memory with these. They read as NaN or -1, as NaR,
/// and as the largest posit.
static constexpr std::array<uint8_t, 3> fillPatterns = {0xFF, 0x80, 0x7F};

Workspace::Workspace(const Signature &signature, int64_t arenaBytes,
                     unsigned pointerBytes)
    : signature(signature), inputCount(signature.inputs.size()),
      pointerBytes(pointerBytes) {
  uint64_t end = pointerBytes * (inputCount + signature.outputs.size());
  sizesOffset = alignTo(end, sizeof(int64_t));
  end = sizesOffset + (sizeof(int64_t) * signature.sizes.size());
  auto add = [&](const Twine &name, uint64_t skew, uint64_t bytes) {
    const uint64_t offset = alignTo(end + guardBytes, abiAlignment) + skew;
    end = offset + bytes;
    return Buffer{name.str(), offset, bytes};
  };
  for (const TensorSpec &tensor :
       concat<const TensorSpec>(signature.inputs, signature.outputs))
    buffers.push_back(
        add((buffers.size() < inputCount ? "input '" : "output '") +
                tensor.name + "'",
            getInfo(tensor.type).bytes, tensor.getBytes()));
  arena = add("the arena", 0, arenaBytes);
}

uint64_t Workspace::getBytes() const {
  return arena.offset + arena.bytes + guardBytes;
}

Error Workspace::prepare(EmulatedCore &core, ArrayRef<const void *> inputs,
                         ArrayRef<int64_t> sizes) {
  const uint8_t byte = fillPatterns[calls++ % fillPatterns.size()];
  sent.assign(arena.offset, static_cast<char>(byte));
  copy(sizes, reinterpret_cast<int64_t *>(&sent[sizesOffset]));
  // The rest of a tensor's room is then guarded too.
  const Signature actual = signature.at(sizes);
  for (auto [buffer, tensor] :
       zip(buffers, concat<const TensorSpec>(actual.inputs, actual.outputs)))
    buffer.bytes = tensor.getBytes();
  for (auto [index, buffer] : enumerate(buffers)) {
    const uint64_t address = origin + buffer.offset;
    std::memcpy(&sent[index * pointerBytes], &address, pointerBytes);
    if (index < inputCount && buffer.bytes != 0)
      std::memcpy(&sent[buffer.offset], inputs[index], buffer.bytes);
  }
  if (Error error = core.write(origin, sent))
    return error;
  return core.fill(origin + arena.offset,
                   alignTo(arena.bytes + guardBytes, sizeof(uint32_t)),
                   byte * 0x0101'0101U);
}

Error Workspace::describeStrayWrite(uint64_t offset) const {
  const Buffer *nearest = &arena;
  auto getDistance = [&](const Buffer &buffer) {
    return offset - std::min(offset, buffer.offset + buffer.bytes) +
           (buffer.offset - std::min(offset, buffer.offset));
  };
  for (const Buffer &buffer : buffers)
    if (getDistance(buffer) < getDistance(*nearest))
      nearest = &buffer;
  return createStringError(
      formatv("the library writes where it must not: at offset {0} of {1}, "
              "which has {2} bytes",
              static_cast<int64_t>(offset - nearest->offset), nearest->name,
              nearest->bytes));
}

Error Workspace::collect(EmulatedCore &core, ArrayRef<void *> outputs) {
  std::vector<char> received(sent.size());
  if (Error error = core.read(origin, received))
    return error;
  for (auto [buffer, output] :
       zip_equal(drop_begin(buffers, inputCount), outputs)) {
    const auto written = ArrayRef(received).slice(buffer.offset, buffer.bytes);
    copy(written, static_cast<char *>(output));
    copy(written, &sent[buffer.offset]);
  }
  if (received != sent)
    return describeStrayWrite(mismatch(sent, received).first - sent.begin());

  const uint64_t end = arena.offset + arena.bytes;
  received.resize(guardBytes);
  if (Error error = core.read(origin + end, received))
    return error;
  for (auto [offset, byte] : enumerate(received))
    if (byte != sent.back())
      return describeStrayWrite(end + offset);
  return Error::success();
}

//===- RoundedWeights.cpp - The file of codes beside a plan ---------------===//

#include "quantizer/Plan/RoundedWeights.h"

#include "posit/Encoding.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SHA256.h"

#include <bit>
#include <cmath>

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

static constexpr StringLiteral magic = "PQROUND\n";
static constexpr uint32_t layoutVersion = 1;
static constexpr size_t digestBytes = 32;

using Writer = support::endian::Writer;

static uint64_t countCodes(const TensorPlan &tensor) {
  uint64_t count = 1;
  for (int64_t size : tensor.shape)
    count = SaturatingMultiply<uint64_t>(count, size);
  return count;
}

template <typename Visitor>
static void forEachCode(PositFormat format, ArrayRef<char> codes,
                        Visitor visit) {
  withStorageType(format, [&]<typename Code>(Code code) {
    for (size_t at = 0; at < codes.size(); at += sizeof(Code)) {
      std::memcpy(&code, &codes[at], sizeof(Code));
      visit(int32_t{code});
    }
  });
}

Error quantizer::verifyRounded(const TensorPlan &tensor) {
  if (!tensor.rounded)
    return Error::success();
  if (tensor.kind != TensorKind::Weight || !tensor.assignment)
    return createStringError("only a posit weight can have rounded codes");
  const PositFormat format = tensor.assignment->format;
  ArrayRef<char> codes = tensor.rounded->codes;
  uint64_t bytes = SaturatingMultiply<uint64_t>(countCodes(tensor),
                                                format.storageWidth() / 8);
  if (codes.size() != bytes)
    return createStringError("expected " + Twine(bytes) +
                             " bytes of rounded codes, but found " +
                             Twine(codes.size()));
  const auto limit = static_cast<int32_t>(maxposCode(format));
  int32_t least = 0;
  int32_t most = 0;
  forEachCode(format, codes, [&](int32_t code) {
    least = std::min(least, code);
    most = std::max(most, code);
  });
  if (least < -limit || most > limit)
    return createStringError("a rounded code is NaR, or no code of " +
                             toString(format));
  if (!all_of(tensor.rounded->biasCorrection,
              [](float value) { return std::isfinite(value); }))
    return createStringError("its bias correction is not finite");
  return Error::success();
}

bool quantizer::hasRoundedWeights(const Plan &plan) {
  return any_of(plan.tensors, [](const TensorPlan &tensor) {
    return tensor.rounded.has_value();
  });
}

template <typename Stored, typename T>
static void writeList(Writer &out, const std::vector<T> &list) {
  out.write<uint64_t>(list.size());
  for (T element : list)
    out.write<Stored>(element);
}

/// Covers all that gives a code its meaning, and not how the plan spells it.
static std::string computeDigest(const std::vector<int64_t> &shape,
                                 Assignment assignment) {
  assignment.simplify();
  std::string bytes;
  raw_string_ostream stream(bytes);
  Writer out(stream, endianness::little);
  writeList<int64_t>(out, shape);
  out.write<uint8_t>(assignment.format.width);
  out.write<uint8_t>(assignment.format.es);
  out.write<uint8_t>(assignment.format.rounding == Rounding::Truncate);
  out.write<uint8_t>(assignment.flush);
  out.write<float>(assignment.offset == 0 ? 0 : assignment.offset);
  writeList<int64_t>(out, assignment.scaleShape);
  writeList<float>(out, assignment.scales);
  out.write<int64_t>(assignment.shiftAxis);
  writeList<int8_t>(out, assignment.shifts);
  if (const std::optional<posit::Window> window = assignment.window)
    writeList<float>(out, std::vector{window->low + 0, window->high + 0});
  return toStringRef(SHA256::hash(arrayRefFromStringRef(bytes))).str();
}

static std::string packCodes(PositFormat format, ArrayRef<char> codes) {
  size_t count = codes.size() / (format.storageWidth() / 8);
  std::string packed(divideCeil(count * format.width, 8), '\0');
  char *next = packed.data();
  uint64_t bits = 0;
  unsigned held = 0;
  forEachCode(format, codes, [&](int32_t code) {
    bits |= uint64_t{static_cast<uint32_t>(code) & codeMask(format)} << held;
    for (held += format.width; held >= 8; held -= 8, bits >>= 8)
      *next++ = static_cast<char>(bits);
  });
  if (held > 0)
    *next = static_cast<char>(bits);
  return packed;
}

/// `packed` must hold `count` codes.
static std::vector<char> unpackCodes(PositFormat format, StringRef packed,
                                     size_t count) {
  std::vector<char> codes(count * (format.storageWidth() / 8));
  const uint8_t *next = packed.bytes_begin();
  uint64_t bits = 0;
  unsigned held = 0;
  withStorageType(format, [&]<typename Code>(Code) {
    for (size_t i = 0; i < count; ++i) {
      for (; held < format.width; held += 8)
        bits |= uint64_t{*next++} << held;
      auto code = static_cast<Code>(signExtendCode(format, bits));
      std::memcpy(&codes[i * sizeof(Code)], &code, sizeof(Code));
      bits >>= format.width;
      held -= format.width;
    }
  });
  return codes;
}

/// Hands over the file in pieces, so that it is never in memory as a whole.
static void serialize(const Plan &plan, function_ref<void(StringRef)> emit) {
  std::string header;
  raw_string_ostream stream(header);
  Writer out(stream, endianness::little);
  stream << magic;
  out.write<uint32_t>(layoutVersion);
  emit(std::exchange(header, {}));
  for (const TensorPlan &tensor : plan.tensors) {
    if (!tensor.rounded || !tensor.assignment)
      continue;
    const std::string name = toJsonText(tensor.name);
    const std::string packed =
        packCodes(tensor.assignment->format, tensor.rounded->codes);
    out.write<uint64_t>(name.size());
    stream << name << computeDigest(tensor.shape, *tensor.assignment);
    writeList<float>(out, tensor.rounded->biasCorrection);
    out.write<uint64_t>(packed.size());
    emit(std::exchange(header, {}));
    emit(packed);
  }
}

void quantizer::writeRoundedWeights(const Plan &plan, raw_ostream &out) {
  serialize(plan, [&](StringRef bytes) { out << bytes; });
}

std::string quantizer::hashRoundedWeights(const Plan &plan) {
  SHA256 hash;
  serialize(plan, [&](StringRef bytes) { hash.update(bytes); });
  return toHex(hash.final(), /*LowerCase=*/true);
}

namespace {
/// One tensor's part of the file.
struct Record {
  StringRef name;
  StringRef digest;
  StringRef correction;
  StringRef codes;
};
} // namespace

static Expected<std::vector<Record>> splitRecords(StringRef bytes) {
  if (!bytes.consume_front(magic))
    return createStringError("it is not a file of rounded weights");
  DataExtractor in(bytes, /*IsLittleEndian=*/true, /*AddressSize=*/8);
  DataExtractor::Cursor at(0);
  auto readList = [&](uint64_t elementBytes) {
    return in.getBytes(at, SaturatingMultiply(in.getU64(at), elementBytes));
  };
  const uint32_t version = in.getU32(at);
  std::vector<Record> records;
  while (at && version == layoutVersion && !in.eof(at))
    records.push_back({readList(1), in.getBytes(at, digestBytes),
                       readList(sizeof(float)), readList(1)});
  if (errorToBool(at.takeError()))
    return createStringError("it is cut short");
  if (version != layoutVersion)
    return createStringError("it has version " + Twine(version) +
                             ", but this program reads version " +
                             Twine(layoutVersion));
  return records;
}

static Error loadRecord(const Record &record, PositFormat format,
                        TensorPlan &tensor) {
  if (tensor.rounded)
    return createStringError("it is listed twice");
  const uint64_t count = countCodes(tensor);
  const uint64_t bytes =
      divideCeil(SaturatingMultiply<uint64_t>(count, format.width), 8);
  if (record.codes.size() != bytes)
    return createStringError("expected " + Twine(bytes) +
                             " bytes of codes, but found " +
                             Twine(record.codes.size()));
  RoundedWeight &rounded = tensor.rounded.emplace();
  rounded.codes = unpackCodes(format, record.codes, count);
  for (size_t at = 0; at < record.correction.size(); at += sizeof(float))
    rounded.biasCorrection.push_back(std::bit_cast<float>(
        support::endian::read32le(record.correction.data() + at)));
  return verifyRounded(tensor);
}

Expected<std::vector<std::string>>
quantizer::loadRoundedWeights(StringRef path, StringRef hash, Plan &plan) {
  auto file = MemoryBuffer::getFile(path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  if (!file)
    return createStringError(file.getError().message());
  const StringRef bytes = (*file)->getBuffer();
  const std::string found =
      toHex(SHA256::hash(arrayRefFromStringRef(bytes)), /*LowerCase=*/true);
  if (!hash.equals_insensitive(found))
    return createStringError(
        "it is damaged, or belongs to another plan: its SHA-256 is " + found +
        ", and the plan expects " + hash);
  Expected<std::vector<Record>> records = splitRecords(bytes);
  if (!records)
    return records.takeError();

  StringMap<TensorPlan *> tensors;
  for (TensorPlan &tensor : plan.tensors)
    tensors[toJsonText(tensor.name)] = &tensor;
  std::vector<std::string> stale;
  for (const Record &record : *records) {
    TensorPlan *tensor = tensors.lookup(record.name);
    if (!tensor)
      return createStringError("it holds tensor '" + record.name +
                               "', for which the plan has no entry");
    const std::optional<Assignment> &assignment = tensor->assignment;
    if (!assignment ||
        record.digest != computeDigest(tensor->shape, *assignment))
      stale.push_back(tensor->name);
    else if (Error error = loadRecord(record, assignment->format, *tensor))
      return createStringError("tensor '" + record.name +
                               "': " + toString(std::move(error)));
  }
  return stale;
}

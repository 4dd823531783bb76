//===- NpyHeader.cpp - The header of NumPy's .npy format ------------------===//

#include "data/Numpy/NpyHeader.h"

#include "data/Messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

#include <array>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

using Kind = DataTypeInfo::Kind;

static constexpr char nativeOrder =
    endianness::native == endianness::little ? '<' : '>';
static constexpr char foreignOrder = nativeOrder == '<' ? '>' : '<';

/// NumPy's code for a type, less the byte order: "f4".
static std::string getTypeCode(DataType type) {
  const DataTypeInfo &info = getInfo(type);
  char letter = info.kind == Kind::Bool ? 'b' : info.name.front();
  return letter + std::to_string(info.bytes);
}

static Error makeMalformedError() {
  return createStringError("the .npy header is damaged");
}

static Error parseType(StringRef descriptor, NpyHeader &header) {
  header.swapBytes = descriptor.starts_with(foreignOrder);
  StringRef code = descriptor.ltrim("<>|=");
  if (code.starts_with("O"))
    return createStringError(
        "it holds pickled Python objects, which are never loaded; save an "
        "array of numbers, with samples of one shape");
  for (int i = 0; i <= static_cast<int>(DataType::Bool); ++i) {
    header.type = static_cast<DataType>(i);
    if (header.type != DataType::BFloat16 && code == getTypeCode(header.type))
      return Error::success();
  }
  header.type = DataType::Float64;
  header.isLongDouble = code == "f" + std::to_string(sizeof(long double));
  if (header.isLongDouble)
    return Error::success();
  return createStringError("its NumPy type is '" + descriptor +
                           "', but only booleans, integers and real numbers "
                           "can be read");
}

/// The first group of `value`, where it follows `key` in a Python dictionary.
static std::optional<StringRef> findValue(StringRef text, StringRef key,
                                          StringRef value) {
  const Regex entry(("['\"]" + key + "['\"] *: *" + value).str());
  SmallVector<StringRef> groups;
  return entry.match(text, &groups) ? std::optional(groups[1]) : std::nullopt;
}

/// Reads {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3)}, with its
/// keys in any order.
static Expected<NpyHeader> parseDictionary(StringRef text) {
  const auto descriptor = findValue(text, "descr", "['\"]([^'\"]*)");
  if (!descriptor && findValue(text, "descr", "(\\[)"))
    return createStringError("it holds records with named fields; save "
                             "each field as an array of its own");
  const auto order = findValue(text, "fortran_order", "(True|False)");
  const auto shape = findValue(text, "shape", "\\(([^)]*)\\)");
  if (!descriptor || !order || !shape)
    return makeMalformedError();
  NpyHeader header{.shape = {}, .fortranOrder = *order == "True"};
  SmallVector<StringRef> sizes;
  SplitString(*shape, sizes, ", ");
  for (const StringRef size : sizes)
    // Python 2 marks long integers.
    if (size.rtrim('L').getAsInteger(10, header.shape.emplace_back()) ||
        header.shape.back() < 0)
      return makeMalformedError();
  if (Error error = parseType(*descriptor, header))
    return error;
  return header;
}

static Error checkSize(const NpyHeader &header, uint64_t presentBytes) {
  // Empty axes count as 1 here, so that no partial product can overflow later.
  std::optional<int64_t> bytes = header.getStoredBytes();
  for (int64_t size : header.shape)
    if (bytes)
      bytes = checkedMul(*bytes, std::max<int64_t>(size, 1));
  if (!bytes)
    return makeMalformedError();
  uint64_t needed = is_contained(header.shape, 0) ? 0 : *bytes;
  if (needed == presentBytes)
    return Error::success();
  return createStringError(formatv(
      "{0}: {1} elements of shape {2} take {3} bytes, but there are {4}",
      presentBytes < needed ? "it is truncated"
                            : "it holds more than its header declares",
      getInfo(header.type).name, formatShape(header.shape), needed,
      presentBytes));
}

Expected<NpyHeader> eval::readNpyHeader(ByteStream &stream,
                                        uint64_t streamBytes) {
  std::array<char, npyMagic.size() + 2> start{};
  if (Error error = stream(start))
    return error;
  if (StringRef(start.data(), npyMagic.size()) != npyMagic)
    return createStringError("it is not in .npy format");
  int version = static_cast<uint8_t>(start[npyMagic.size()]);
  if (version < 1 || version > 3)
    return createStringError("its .npy format version is " + Twine(version) +
                             ", but only 1 to 3 are known");

  std::array<char, 4> lengthField{};
  size_t fieldBytes = version == 1 ? 2 : 4;
  if (Error error = stream({lengthField.data(), fieldBytes}))
    return error;
  uint64_t length = support::endian::read32le(lengthField.data());
  uint64_t headerBytes = start.size() + fieldBytes + length;
  constexpr uint64_t longestHeader = 1 << 20;
  if (length > longestHeader)
    return makeMalformedError();

  std::vector<char> text(length);
  if (Error error = stream(text))
    return error;
  Expected<NpyHeader> header = parseDictionary({text.data(), text.size()});
  if (!header)
    return header.takeError();
  if (Error error = checkSize(*header, streamBytes - headerBytes))
    return error;
  return header;
}

std::string eval::formatNpyHeader(DataType type, ArrayRef<int64_t> shape) {
  constexpr size_t prefixBytes = npyMagic.size() + 4;
  constexpr size_t alignment = 64;
  std::string text =
      std::string("{'descr': '") + nativeOrder + getTypeCode(type) +
      "', 'fortran_order': False, 'shape': " + formatShape(shape) + "}";
  text.resize(alignTo(prefixBytes + text.size() + 1, alignment) - prefixBytes,
              ' ');
  text.back() = '\n';

  std::array<char, 4> versionAndLength = {1, 0};
  support::endian::write16le(&versionAndLength[2], text.size());
  return npyMagic.str() +
         std::string(versionAndLength.data(), versionAndLength.size()) + text;
}

//===- NpyHeader.cpp - The header of NumPy's .npy format ------------------===//

#include "data/Numpy/NpyHeader.h"

#include "data/Messages.h"

#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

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

namespace {
/// Reads the Python literal {'descr': '<f4', 'fortran_order': False,
/// 'shape': (2, 3)}, with its keys in any order.
class DictionaryParser {
public:
  explicit DictionaryParser(StringRef text) : text(text) {}

  Expected<NpyHeader> parse() {
    if (!consume("{"))
      return makeMalformedError();
    while (!consume("}")) {
      std::optional<StringRef> key = parseString();
      if (!key || !consume(":"))
        return makeMalformedError();
      if (*key == "descr" && consume("["))
        return createStringError("it holds records with named fields; save "
                                 "each field as an array of its own");
      if (!parseValue(*key))
        return makeMalformedError();
      consume(",");
    }
    if (!descriptor || !fortranOrder || !shape)
      return makeMalformedError();
    NpyHeader header{.shape = *shape, .fortranOrder = *fortranOrder};
    if (Error error = parseType(*descriptor, header))
      return error;
    return header;
  }

private:
  bool consume(StringRef token) {
    text = text.ltrim();
    return text.consume_front(token);
  }

  bool parseValue(StringRef key) {
    if (key == "descr")
      return (descriptor = parseString()).has_value();
    if (key == "fortran_order")
      return (fortranOrder = parseBool()).has_value();
    return key == "shape" && (shape = parseTuple()).has_value();
  }

  std::optional<StringRef> parseString() {
    for (StringRef quote : {"'", "\""}) {
      if (!consume(quote))
        continue;
      auto [contents, rest] = text.split(quote);
      text = rest;
      return contents;
    }
    return std::nullopt;
  }

  std::optional<bool> parseBool() {
    if (consume("True"))
      return true;
    if (consume("False"))
      return false;
    return std::nullopt;
  }

  std::optional<std::vector<int64_t>> parseTuple() {
    if (!consume("("))
      return std::nullopt;
    std::vector<int64_t> sizes;
    while (!consume(")")) {
      int64_t size = 0;
      if (text.consumeInteger(10, size) || size < 0)
        return std::nullopt;
      sizes.push_back(size);
      consume("L"); // Python 2 marks long integers.
      consume(",");
    }
    return sizes;
  }

  StringRef text;
  std::optional<StringRef> descriptor;
  std::optional<bool> fortranOrder;
  std::optional<std::vector<int64_t>> shape;
};
} // namespace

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
  if (Error error = stream.read(start))
    return error;
  if (StringRef(start.data(), npyMagic.size()) != npyMagic)
    return createStringError("it is not in .npy format");
  int version = static_cast<uint8_t>(start[npyMagic.size()]);
  if (version < 1 || version > 3)
    return createStringError("its .npy format version is " + Twine(version) +
                             ", but only 1 to 3 are known");

  std::array<char, 4> lengthField{};
  size_t fieldBytes = version == 1 ? 2 : 4;
  if (Error error = stream.read({lengthField.data(), fieldBytes}))
    return error;
  uint64_t length = support::endian::read32le(lengthField.data());
  uint64_t headerBytes = start.size() + fieldBytes + length;
  constexpr uint64_t longestHeader = 1 << 20;
  if (length > longestHeader)
    return makeMalformedError();

  std::vector<char> text(length);
  if (Error error = stream.read(text))
    return error;
  Expected<NpyHeader> header =
      DictionaryParser({text.data(), text.size()}).parse();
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

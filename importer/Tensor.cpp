//===- Tensor.cpp - A tensor of the graph, and the limits on one ----------===//

#include "importer/Tensor.h"
#include "dialect/NN/IR/Signature.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

using namespace mlir;
using namespace pq;

Type importer::getInnerType(MLIRContext *context, DataType type) {
  bool isHalf = type == DataType::Float16 || type == DataType::BFloat16;
  return nn::getElementType(context, isHalf ? DataType::Float32 : type);
}

int importer::getStoredBits(DataType type) {
  using enum DataType;
  if (type == Int2 || type == UInt2)
    return 2;
  if (type == Int4 || type == UInt4 || type == Float4E2M1)
    return 4;
  return CHAR_BIT *
         (isExternal(type) ? static_cast<int>(getInfo(type).bytes) : 1);
}

llvm::Error importer::checkShape(ArrayRef<int64_t> shape) {
  if (std::ssize(shape) > maxRank)
    return makeError("rank {0} is above the limit of {1}", shape.size(),
                     maxRank);
  int64_t room = maxElements;
  for (int64_t size : shape) {
    if (size < 0)
      return makeError("shape {0} has a negative size", formatList(shape));
    room /= std::max<int64_t>(size, 1);
  }
  if (room == 0)
    return makeError("shape {0} is above the limit of {1} elements",
                     formatList(shape), maxElements);
  return llvm::Error::success();
}

std::string importer::formatList(ArrayRef<int64_t> values) {
  ArrayRef<int64_t> shown = values.take_front(2 * maxRank);
  return llvm::formatv("[{0}{1}]", llvm::iterator_range(shown),
                       shown.size() < values.size() ? ", ..." : "");
}

std::string importer::quote(StringRef name) {
  const llvm::UTF8 *start = name.bytes_begin();
  bool isUnicode = llvm::isLegalUTF8String(&start, name.bytes_end()) != 0;
  std::string text = "'";
  for (char c : name) {
    if (llvm::isPrint(c) || (isUnicode && !llvm::isASCII(c)))
      text += c;
    else
      text += "\\x" + llvm::toHex(StringRef(&c, 1));
  }
  return text + "'";
}

std::string importer::quoteForShell(StringRef word) {
  if (llvm::all_of(word, [](char c) {
        return llvm::isAlnum(c) || StringRef("_-+=:,./@").contains(c);
      }))
    return word.str();
  return "'" + llvm::join(llvm::split(word, '\''), R"('\'')") + "'";
}

//===- Messages.cpp - Parts of the messages about data --------------------===//

#include "data/Messages.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace pq;

Error eval::addContext(const Twine &context, Error error) {
  if (!error)
    return Error::success();
  return createStringError(context + ": " + toString(std::move(error)));
}

std::string eval::describeArray(StringRef name) {
  return name.empty() ? "the array" : ("array '" + name + "'").str();
}

std::string eval::quoteCell(StringRef text) {
  constexpr size_t longest = 40;
  const StringRef shown = text.take_front(longest).take_until(
      [](char c) { return c == '\n' || c == '\r'; });
  const std::string valid =
      json::isUTF8(shown) ? shown.str() : json::fixUTF8(shown);
  return "'" + valid + (shown.size() < text.size() ? "...'" : "'");
}

std::string eval::formatTuple(ArrayRef<std::string> items) {
  return "(" + join(items, ", ") + (items.size() == 1 ? ",)" : ")");
}

std::string eval::formatShape(ArrayRef<int64_t> shape) {
  return formatTuple(map_to_vector(shape, itostr));
}

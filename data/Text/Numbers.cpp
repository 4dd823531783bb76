//===- Numbers.cpp - Numbers as spreadsheets write them -------------------===//

#include "data/Text/Numbers.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"

#include <charconv>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

static std::optional<double> parsePlain(StringRef text) {
  double value = 0;
  auto [end, code] = std::from_chars(text.begin(), text.end(), value);
  if (code != std::errc() || end != text.end())
    return std::nullopt;
  return value;
}

/// Moves the digits before the decimal mark to `plain`, without their grouping.
static void consumeWholePart(StringRef &text, char decimalMark,
                             SmallVectorImpl<char> &plain) {
  const StringRef first = text.take_while(isDigit);
  append_range(plain, first);
  text = text.drop_front(first.size());
  if (first.empty() || first.size() > 3 || first.front() == '0')
    return;
  for (StringRef mark : {decimalMark == '.' ? "," : ".", " ", "'", "\u00A0",
                         "\u202F", "\u2019"}) {
    if (!text.starts_with(mark))
      continue;
    for (StringRef rest = text;
         rest.consume_front(mark) && rest.take_while(isDigit).size() == 3;
         text = rest = rest.drop_front(3))
      append_range(plain, rest.take_front(3));
    return;
  }
}

std::optional<double> eval::parseNumber(StringRef cell, char decimalMark) {
  if (decimalMark == '.')
    if (std::optional<double> value = parsePlain(cell))
      return value;
  if (cell.equals_insensitive("true") || cell.equals_insensitive("false"))
    return cell.equals_insensitive("true") ? 1 : 0;

  SmallString<32> plain;
  if (cell.consume_front("-") || cell.consume_front("\u2212"))
    plain += '-';
  else
    cell.consume_front("+");
  consumeWholePart(cell, decimalMark, plain);
  if (cell.consume_front({&decimalMark, 1}))
    plain += '.';
  if (cell.starts_with(".") || cell.starts_with("-"))
    return std::nullopt;
  plain += cell;
  return parsePlain(plain);
}

bool eval::isPlaceholder(StringRef cell) {
  return is_contained({"NA", "N/A", "#N/A", "#NV", "NULL", "NONE", "-", "?"},
                      cell.upper()) ||
         (cell.starts_with("#") && (cell.back() == '!' || cell.back() == '?'));
}

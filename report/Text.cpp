//===- Text.cpp - Numbers, names and tables for a terminal ----------------===//

#include "report/Text.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Unicode.h"

using namespace llvm;
using namespace pq;
using namespace pq::report;

std::string report::makePrintable(StringRef text) {
  std::string printable;
  while (!text.empty()) {
    const StringRef character =
        text.take_front(getNumBytesForUTF8(text.bytes_begin()[0]));
    if (sys::unicode::columnWidthUTF8(character) >= 0) {
      printable += character;
      text = text.drop_front(character.size());
    } else {
      printable += formatv("\\x{0:x-2}", text.bytes_begin()[0]);
      text = text.drop_front();
    }
  }
  return printable;
}

std::string report::formatCount(int64_t count) {
  return formatv("{0:N}", count);
}

std::string report::formatCount(int64_t count, StringRef noun) {
  return formatv("{0:N} {1}{2}", count, noun, count == 1 ? "" : "s");
}

std::string report::formatSizes(ArrayRef<std::string> sizes) {
  return sizes.empty() ? "scalar" : join(sizes, " x ");
}

std::string report::formatSizes(ArrayRef<int64_t> sizes) {
  return formatSizes(map_to_vector(sizes, itostr));
}

std::string report::formatMilliseconds(double milliseconds) {
  if (milliseconds < 0.1)
    return formatv("{0:F1} us", 1000 * milliseconds);
  return formatv("{0:F3} ms", milliseconds);
}

double report::getPercent(int64_t part, int64_t whole) {
  return 100 * static_cast<double>(part) / static_cast<double>(whole);
}

std::string report::formatNumber(const char *pattern, double number) {
  std::string text;
  raw_string_ostream(text) << format(pattern, number);
  return text;
}

std::string report::formatPercent(int64_t part, int64_t whole) {
  return formatNumber("%.1f%%", getPercent(part, whole));
}

std::string report::shorten(StringRef name) {
  constexpr size_t maxLength = 48;
  if (name.size() <= maxLength)
    return name.str();
  auto continuesCharacter = [](char byte) { return (byte & 0xC0) == 0x80; };
  return "..." +
         name.take_back(maxLength - 3).drop_while(continuesCharacter).str();
}

std::string report::quoteForShell(ArrayRef<std::string> words) {
  auto quote = [](StringRef word) {
    auto isPlain = [](char c) {
      return isAlnum(c) || StringRef("-_./").contains(c);
    };
    if (!word.empty() && all_of(word, isPlain))
      return word.str();
    std::string quoted = "'";
    for (const char c : word)
      quoted += c == '\'' ? StringRef(R"('\'')") : StringRef(&c, 1);
    return quoted + "'";
  };
  return join(map_to_vector(words, quote), " ");
}

void Table::addRow(ArrayRef<std::string> cells) {
  assert(cells.size() <= alignments.size());
  transform(cells, std::back_inserter(rows.emplace_back()), makePrintable);
}

void Table::print(raw_ostream &os) const {
  std::vector<int> widths(alignments.size());
  for (const std::vector<std::string> &row : rows)
    for (auto [cell, width] : zip(row, widths))
      width = std::max(width, sys::unicode::columnWidthUTF8(cell));

  for (const std::vector<std::string> &row : rows) {
    std::string line;
    for (auto [cell, width, alignment] : zip(row, widths, alignments)) {
      const std::string padding(width - sys::unicode::columnWidthUTF8(cell),
                                ' ');
      line += "  ";
      line += alignment == 'l' ? cell + padding : padding + cell;
    }
    os << StringRef(line).rtrim(' ') << '\n';
  }
}

//===- Vectors.cpp - Files of cases for a hardware test bench -------------===//

#include "tools/check-posit/Vectors.h"

#include "report/Text.h"

#include <map>

using namespace llvm;
using namespace pq;
using namespace pq::check;

static constexpr int64_t maxMalformedShown = 10;

namespace {
struct Case {
  const Operation *operation;
  SmallVector<uint64_t> operands;
  uint64_t result = 0;
};

class LineReader {
public:
  explicit LineReader(Rounding rounding) : rounding(rounding) {}

  Expected<Case> read(ArrayRef<StringRef> fields);

private:
  Expected<const Operation *> findOperation(ArrayRef<StringRef> fields);

  Rounding rounding;
  std::map<std::pair<unsigned, unsigned>, std::vector<Operation>> operations;
};
} // namespace

static std::string quote(StringRef field) {
  constexpr size_t maxLength = 40;
  return "'" + report::makePrintable(field.take_front(maxLength)) +
         (field.size() > maxLength ? "...'" : "'");
}

Expected<const Operation *>
LineReader::findOperation(ArrayRef<StringRef> fields) {
  PositFormat format{0, 0, rounding};
  if (fields[0].getAsInteger(10, format.width))
    return createStringError(quote(fields[0]) + " is not a decimal width");
  if (fields[1].getAsInteger(10, format.es))
    return createStringError(quote(fields[1]) + " is not a decimal es");
  if (const char *reason = format.whyInvalid())
    return createStringError(getName({format.width, format.es}) +
                             " is not a valid format: " + reason);
  std::vector<Operation> &known = operations[{format.width, format.es}];
  if (known.empty())
    known = getOperations(format);
  for (const Operation &operation : known)
    if (fields[2].equals_insensitive(operation.name))
      return &operation;
  return createStringError(quote(fields[2]) + " is not an operation of " +
                           getName(format));
}

static Error readBits(StringRef field, const NumberType &type, uint64_t &bits) {
  StringRef digits = field;
  digits.consume_front_insensitive("0x");
  if (digits.empty() || !all_of(digits, isHexDigit))
    return createStringError(quote(field) + " is not hexadecimal");
  if (digits.getAsInteger(16, bits) || bits > type.getMask())
    return createStringError(quote(field) + " does not fit " +
                             report::formatCount(type.width, "bit"));
  return Error::success();
}

Expected<Case> LineReader::read(ArrayRef<StringRef> fields) {
  if (fields.size() < 4)
    return createStringError(
        "expected N ES OP OPERAND... RESULT with spaces between, but found " +
        report::formatCount(static_cast<int64_t>(fields.size()), "field"));
  Case found{};
  if (Error error = findOperation(fields).moveInto(found.operation))
    return error;
  const Operation &operation = *found.operation;
  const ArrayRef<StringRef> operands = fields.drop_front(3).drop_back();
  const bool isDot = operation.kind == Operation::Kind::Dot;
  if (isDot ? operands.empty() || operands.size() % 2 != 0
            : operands.size() != operation.arity)
    return createStringError(
        formatv("{0} takes {1} and a result, but found {2}", operation.name,
                isDot ? "pairs of operands"
                      : report::formatCount(
                            static_cast<int64_t>(operation.arity), "operand"),
                report::formatCount(static_cast<int64_t>(operands.size()) + 1,
                                    "number")));
  for (const StringRef field : operands)
    if (Error error =
            readBits(field, operation.operand, found.operands.emplace_back()))
      return error;
  if (Error error = readBits(fields.back(), operation.result, found.result))
    return error;
  return found;
}

static void checkCase(const Case &found, size_t line, const Engine &library,
                      Tally &tally) {
  const Engine file{"file", [&](Batch &, Column &results) {
                      results.set(0, found.result);
                      return true;
                    }};
  Batch batch(*found.operation, found.operands, found.operands.size());
  const uint64_t expected = found.operation->computeExactly(found.operands);
  tally.addCases(1);
  for (const Engine *engine : {&file, &library})
    tally.check(*engine, batch, expected, "line " + Twine(line) + ": ");
}

/// Takes a line that ends in LF, CR LF or CR off the front of `text`.
static StringRef takeLine(StringRef &text) {
  const StringRef line = text.take_front(text.find_first_of("\r\n"));
  text = text.drop_front(line.size());
  text.consume_front("\r");
  text.consume_front("\n");
  return line;
}

Expected<Tally> check::checkVectors(StringRef text, Rounding rounding) {
  const Engine library = getLibraryEngines().front();
  LineReader reader(rounding);
  Tally tally;
  std::string problems;
  int64_t malformed = 0;
  for (size_t line = 1; !text.empty(); ++line) {
    SmallVector<StringRef> fields;
    SplitString(takeLine(text).split('#').first, fields);
    if (fields.empty())
      continue;
    Expected<Case> found = reader.read(fields);
    if (found)
      checkCase(*found, line, library, tally);
    else if (std::string cause = toString(found.takeError());
             ++malformed <= maxMalformedShown)
      problems += formatv("\nline {0}: {1}", line, cause);
  }
  if (malformed != 0)
    return createStringError(report::formatCount(malformed, "malformed line") +
                             problems);
  if (tally.getCases() == 0)
    return createStringError("the file holds no case");
  return tally;
}

Error check::writeVectors(const Selection &selection, raw_ostream &os) {
  bool wrote = false;
  for (const PositFormat format : selection.formats) {
    for (const Operation &operation : selection.getOperations(format)) {
      const std::vector<uint64_t> rows =
          chooseOperands(operation, selection.coverage);
      for (size_t i = 0; i < rows.size(); i += operation.arity) {
        const auto operands = ArrayRef(rows).slice(i, operation.arity);
        os << format.width << ' ' << format.es << ' ' << operation.name << ' ';
        for (const uint64_t bits : operands)
          os.write_hex(bits) << ' ';
        os.write_hex(operation.computeExactly(operands)) << '\n';
        wrote = true;
      }
    }
  }
  if (!wrote)
    return createStringError(
        "nothing to write: no chosen format has a chosen operation");
  return Error::success();
}

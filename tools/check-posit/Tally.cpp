//===- Tally.cpp - Counts cases, and keeps the first mismatches -----------===//

#include "tools/check-posit/Tally.h"

#include "report/Json.h"
#include "report/Text.h"

using namespace llvm;
using namespace pq;
using namespace pq::check;

static constexpr size_t maxShown = 10;

Tally::Row &Tally::getRow(const std::string &engine) {
  auto row =
      find_if(rows, [&](const Row &row) { return row.engine == engine; });
  return row != rows.end() ? *row : rows.emplace_back(Row{engine});
}

void Tally::check(const Engine &engine, Batch &batch,
                  ArrayRef<uint64_t> expected, const Twine &place) {
  const NumberType &type = batch.operation.result;
  Column results(type, batch.count);
  // A result that is never written must not pass.
  for (auto [index, bits] : enumerate(expected))
    results.set(index, bits ^ (type.getMask() >> (type.width > 1 ? 1 : 0)));
  if (!engine.run(batch, results))
    return;

  Row &row = getRow(engine.name);
  row.results += static_cast<int64_t>(batch.count);
  for (auto [index, bits] : enumerate(expected)) {
    const uint64_t found = results.get(index);
    if (type.isSame(found, bits))
      continue;
    ++row.mismatches;
    if (firstMismatches.size() == maxShown)
      continue;
    SmallVector<uint64_t> operands;
    for (Column &column : batch.operands)
      operands.push_back(column.get(index));
    firstMismatches.push_back(
        formatv("{0}{1}: expected {2}, found {3} [{4}]", place.str(),
                batch.operation.describe(operands), type.describe(bits),
                type.describe(found), engine.name));
  }
}

void Tally::merge(const Tally &other) {
  cases += other.cases;
  for (const Row &added : other.rows) {
    Row &row = getRow(added.engine);
    row.results += added.results;
    row.mismatches += added.mismatches;
  }
  append_range(firstMismatches,
               ArrayRef(other.firstMismatches)
                   .take_front(maxShown - firstMismatches.size()));
}

int64_t Tally::getResults() const {
  return sum_of(map_range(rows, [](const Row &row) { return row.results; }));
}

int64_t Tally::getMismatches() const {
  return sum_of(map_range(rows, [](const Row &row) { return row.mismatches; }));
}

void Tally::printText(raw_ostream &os) const {
  for (const std::string &mismatch : firstMismatches)
    os << mismatch << '\n';
  if (!firstMismatches.empty())
    os << '\n';
  report::Table table("lrr");
  table.addRow({"engine", "results", "mismatches"});
  for (const Row &row : rows)
    table.addRow({row.engine, report::formatCount(row.results),
                  report::formatCount(row.mismatches)});
  table.print(os);
  const int64_t mismatches = getMismatches();
  os << formatv("\n{0}: {1}, {2}, {3} wrong\n",
                mismatches == 0 ? "passed" : "FAILED",
                report::formatCount(cases, "case"),
                report::formatCount(getResults(), "result"),
                report::formatCount(mismatches));
}

void Tally::printJson(raw_ostream &os) const {
  report::Json engines = report::Json::array();
  for (const Row &row : rows)
    engines.push_back({{"mismatches", row.mismatches},
                       {"name", row.engine},
                       {"results", row.results}});
  os << report::dump({{"cases", cases},
                      {"engines", engines},
                      {"first_mismatches", firstMismatches},
                      {"mismatches", getMismatches()},
                      {"results", getResults()}});
}

//===- ReportTest.cpp - Reports of awkward names and numbers --------------===//

#include "report/Report.h"
#include "report/Text.h"

#include "llvm/Support/JSON.h"

#include <gtest/gtest.h>

using namespace llvm;
using namespace pq::eval;
using namespace pq::report;

static Report reportOn(StringRef outputName, double reference, double value) {
  ErrorMeter meter;
  meter.add(reference, value);
  Report report;
  report.comparison.emplace().outputs.push_back({outputName.str(), meter});
  return report;
}

/// Reads with a parser other than the library that wrote the text.
static json::Object parseOutput(const Report &report) {
  const json::Value document = cantFail(json::parse(formatJson(report)));
  return *document.getAsObject()
              ->getObject("comparison")
              ->getArray("outputs")
              ->front()
              .getAsObject();
}

TEST(Report, TellsAnExactOutputFromARuinedOne) {
  json::Object exact = parseOutput(reportOn("y", 1, 1));
  EXPECT_EQ(exact["sqnr_db"], nullptr);
  EXPECT_EQ(exact["exact"], true);

  const Report report = reportOn("y", 1, std::nan(""));
  json::Object ruined = parseOutput(report);
  EXPECT_EQ(ruined["sqnr_db"], nullptr);
  EXPECT_EQ(ruined["max_error"], nullptr);
  EXPECT_EQ(ruined["exact"], false);
  EXPECT_EQ(ruined["nans"], 1);
  EXPECT_TRUE(StringRef(formatText(report)).contains("1 NaN"));
}

TEST(Report, KeepsNamesAsText) {
  const Report report = reportOn("\"é\n\x1b[2J\xff{0}", 1, 2);
  EXPECT_EQ(parseOutput(report)["name"], "\"é\n\x1b[2J\uFFFD{0}");
  EXPECT_TRUE(
      StringRef(formatText(report)).contains(R"("é\x0a\x1b[2J\xff{0})"));
}

TEST(Text, EscapesACharacterThatIsCutShort) {
  EXPECT_EQ(makePrintable("a\xe6\xbc"), R"(a\xe6\xbc)");
}

TEST(Table, AlignsByDisplayWidth) {
  Table table("lr");
  table.addRow({"漢", "1"});
  table.addRow({"abc", "100"});
  std::string text;
  raw_string_ostream os(text);
  table.print(os);
  EXPECT_EQ(text, "  漢     1\n  abc  100\n");
}

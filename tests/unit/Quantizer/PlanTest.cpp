//===- PlanTest.cpp - Tests of plan.json ----------------------------------===//

#include "quantizer/Plan/Plan.h"
#include "quantizer/Plan/RoundedWeights.h"
#include "tests/unit/Quantizer/Support.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"

#include <bit>

using namespace pq;
using namespace pq::quantizer;

static Plan makePlan() {
  Assignment weight{
      {8, 1, Rounding::Truncate}, {0.5F, 0.25F}, {2, 1}, 0, false};
  Assignment activation{.format = {8, 0}, .scales = {0.1F}, .offset = 1.5F};
  activation.shifts = {-3, 24};
  activation.shiftAxis = 1;
  return {"net",
          {"a \"b\"\\\n.onnx",
           "abc",
           {{"n", 3}},
           {{"x", {1, 3}}},
           {{"rate", "16000"}},
           {},
           {}},
          {{"w", TensorKind::Weight, {2, 3}, weight, 41.3, ""},
           {"y", TensorKind::Activation, {1, 2}, activation, {}, ""},
           {"mask", TensorKind::Activation, {}, {}, {}, "a note"}}};
}

static llvm::Error parseEdited(const std::string &from, const std::string &to) {
  std::string text = printPlan(makePlan());
  return parsePlan(text.replace(text.find(from), from.size(), to)).takeError();
}

TEST(Plan, ReadsBackWhatItPrints) {
  Plan plan = makePlan();
  EXPECT_EQ(llvm::cantFail(parsePlan(printPlan(plan))), plan);
  plan.model.columns = {"a \"b\"", "400"};
  plan.model.labelColumn = "kind";
  plan.model.hasHeader = false;
  plan.model.ranges["x"] = {-0.125, 3e20};
  EXPECT_EQ(llvm::cantFail(parsePlan(printPlan(plan))), plan);
}

TEST(Plan, KeepsEveryBitOfAScale) {
  // The shortest text of the first is misread by way of a double.
  std::vector<float> scales = {std::bit_cast<float>(0x15AE43FD)};
  for (uint32_t bits = 0x00800000; bits < 0x7F800000; bits += 104729)
    scales.push_back(std::bit_cast<float>(bits));
  std::vector<int64_t> shape = {std::ssize(scales)};
  Plan plan;
  plan.tensors.push_back(
      {"w", TensorKind::Weight, shape, Assignment{{}, scales, shape}, {}, ""});
  EXPECT_EQ(llvm::cantFail(parsePlan(printPlan(plan))), plan);
}

TEST(Plan, NamesThePlaceOfEachFault) {
  struct Edit {
    const char *from;
    const char *to;
    const char *message;
  };
  for (const Edit &edit : std::initializer_list<Edit>{
           {R"("net",)", R"("net")", "not valid JSON: parse error at line 4"},
           {R"("version": 4)", R"("version": 5)", "has version 5, but"},
           {R"("version": 4)", R"("version": 2)", "reads versions 3 to 4"},
           {R"("version": 4,)", "", R"(the plan: "version" is missing)"},
           {R"("abc")", "7", R"(model: "sha256" must be a string)"},
           {R"("n": 3)", R"("n": -3)", R"(model.dims: "n" must be a whole)"},
           {R"("name": "y",)", "", R"(tensors[1]: "name" is missing)"},
           {R"("tensors": [)", R"("tensors": [3,)", "tensors[0]: expected an"},
           {R"("weight")", R"("bias")", R"(tensor 'w': "kind" must be)"},
           {"[2, 3]", "[2, 3.5]", R"(tensor 'w': "shape" must be a list)"},
           {"posit<8,1>", "posit<8,9>", "tensor 'w': 'posit<8,9>' is not"},
           {"posit<8,1>", "8", "tensor 'w': the format must give es"},
           {"fp32", "posit8", R"(tensor 'mask': "scales" is missing)"},
           {"truncate", "up", "tensor 'w': 'up' is not a rounding mode"},
           {"0.5, 0.25", "0.5", "tensor 'w': expected 2 scales, but found 1"},
           {"[2, 1]", "[2]", "tensor 'w': expected a scale shape of rank 2"},
           {"[2, 1]", "[1, 2]", "tensor 'w': cannot share 2 scales among 3"},
           {"[2, 1]", "[0, 1]", "tensor 'w': cannot share 0 scales"},
           {"0.25", "0", "tensor 'w': scale 1 must be a positive"},
           {"0.25", "-1", "tensor 'w': scale 1 must be a positive"},
           {"0.25", "1e39", "tensor 'w': scale 1 must be a positive"},
           {"0.25", "1e-42", "tensor 'w': scale 1 must be a positive"},
           {"1.5", "0.3", "tensor 'y': the offset must be a value that"},
           {"1.5", "8", "tensor 'y': the offset must be a value that"},
           {"[-3, 24]", "[-3]", "tensor 'y': expected a shift for each of"},
           {"[-3, 24]", "[-3, 0.5]", "must be a list of whole numbers"},
           {"[-3, 24]", "[-3, 4294967296]", "tensor 'y': shift 1 must be from"},
           {R"(axis": 1)", R"(axis": 2)", "tensor 'y': there is no axis 2"},
           {R"("net",)",
            R"("net", "rounded_weights": {"file": "../w", "sha256": ""},)",
            R"(rounded_weights: "file" must be the name of a file beside)"},
           {"offset", "ofset", R"(tensor 'w': "ofset" is not a known field)"},
           {"false", "0", R"(tensor 'w': "flush" must be true or false)"},
           {"false", R"(false, "flush": true)", R"(gives "flush" twice)"}})
    EXPECT_TRUE(failsWith(parseEdited(edit.from, edit.to), edit.message))
        << edit.message;
}

TEST(Plan, RefusesWhatIsNoPlan) {
  EXPECT_TRUE(failsWith(parsePlan("").takeError(), "not valid JSON"));
  EXPECT_TRUE(failsWith(parsePlan("[]").takeError(), "expected an object"));
  std::string deep = std::string(200000, '[') + std::string(200000, ']');
  EXPECT_TRUE(failsWith(parsePlan(deep).takeError(), "expected an object"));
}

TEST(Plan, KeepsRoundedCodesOfEveryWidth) {
  Plan plan;
  const std::vector<float> values = drawHeavyTailed(77);
  for (unsigned width = 3; width <= 32; ++width) {
    Assignment assignment{.format = {width, 1}};
    RoundedWeight rounded{
        std::vector<char>(77 * assignment.format.storageWidth() / 8),
        drawNormal(width % 3)};
    encode(assignment, {7, 11}, values, rounded.codes.data());
    plan.tensors.push_back({std::to_string(width),
                            TensorKind::Weight,
                            {7, 11},
                            assignment,
                            {},
                            "",
                            rounded});
  }
  llvm::SmallString<64> path;
  int descriptor = 0;
  ASSERT_FALSE(
      llvm::sys::fs::createTemporaryFile("rounded", "bin", descriptor, path));
  const llvm::FileRemover remover(path);
  {
    llvm::raw_fd_ostream file(descriptor, /*shouldClose=*/true);
    writeRoundedWeights(plan, file);
  }
  Plan read = llvm::cantFail(parsePlan(printPlan(plan)));
  read.tensors[4].assignment->flush = false;
  EXPECT_EQ(
      llvm::cantFail(loadRoundedWeights(path, hashRoundedWeights(plan), read)),
      std::vector<std::string>{"7"});
  plan.tensors[4].assignment->flush = false;
  plan.tensors[4].rounded.reset();
  EXPECT_EQ(read, plan);
}

TEST(Plan, KnowsItsModel) {
  EXPECT_EQ(llvm::toString(makePlan().checkModel("abc")), "");
  EXPECT_TRUE(failsWith(makePlan().checkModel("abd"), "for another model"));
}

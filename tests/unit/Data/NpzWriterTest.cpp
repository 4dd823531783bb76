//===- NpzWriterTest.cpp - Tests of the .npz writer -----------------------===//

#include "data/Numpy/NpzWriter.h"

#include "tests/unit/Data/DataTest.h"

using namespace pq;
using namespace pq::test;
using eval::NpzWriter;
using testing::ElementsAre;
using testing::HasSubstr;

using Writer = DataTest;

TEST_F(Writer, WritesOneArrayForEachName) {
  std::vector<TensorSpec> tensors = {floats("../a/\"b\"\n", {1, 2}),
                                     {"输出", DataType::Int8, {}},
                                     {"half", DataType::BFloat16, {1}},
                                     floats("empty", {0}),
                                     {"输出", DataType::Int8, {}}};
  std::string path = locate("100%.npz");
  auto writer = take(NpzWriter::create(path, tensors, 2));
  for (char i : {1, 2})
    EXPECT_EQ(messageOf(writer->append({bufferOf<float>({0.5F * i, 9}),
                                        {i},
                                        bufferOf<uint16_t>({0xc020}),
                                        {},
                                        {i}})),
              "");
  EXPECT_EQ(messageOf(writer->finish()), "");
  writer.reset();
  EXPECT_EQ(take(load(path, tensors)),
            (Values{{0.5, 9, 1, -2.5, 1}, {1, 9, 2, -2.5, 2}}));
  EXPECT_THAT(read("100%.npz"),
              HasSubstr("{'descr': '<f4', 'fortran_order': False, "
                        "'shape': (2, 1, 2)}"));
  EXPECT_THAT(list(), ElementsAre("100%.npz"));
}

TEST_F(Writer, LeavesAnEarlierFileUnlessItFinishes) {
  std::string path = write("y.npz", "earlier");
  auto writer = take(NpzWriter::create(path, {floats("y", {})}, 2));
  EXPECT_EQ(messageOf(writer->append({bufferOf<float>({1})})), "");
  EXPECT_THAT(messageOf(writer->append({bufferOf<float>({1, 2})})),
              HasSubstr("does not fit"));
  EXPECT_THAT(messageOf(writer->finish()), HasSubstr("expected 2 samples"));
  writer.reset();
  EXPECT_EQ(read("y.npz"), "earlier");
  EXPECT_THAT(list(), ElementsAre("y.npz"));
}

TEST_F(Writer, RefusesBeforeAnySample) {
  auto refuse = [](const std::string &path, const std::string &name) {
    return messageOf(
        NpzWriter::create(path, {floats(name, {})}, 1).takeError());
  };
  EXPECT_EQ(refuse(locate("no/y.npz"), "y"),
            "cannot write " + locate("no/y.npz: No such file or directory"));
  EXPECT_THAT(refuse(folder, "y"), HasSubstr("not a regular file"));
  EXPECT_THAT(refuse(locate("y.npz"), {"a\0b", 3}), HasSubstr("NUL"));
}

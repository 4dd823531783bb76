//===- FormatTest.cpp - Tests of the .npy and .npz readers ----------------===//

#include "data/Numpy/NpyArray.h"
#include "tests/unit/Data/DataTest.h"

using namespace pq;
using namespace pq::test;
using testing::HasSubstr;

using Formats = DataTest;

static const std::vector<TensorSpec> pair = {floats("x", {1, 2})};
static const Values twoPairs = {{0, 1}, {2, 3}};

TEST_F(Formats, ReadsStoredAndDeflatedArchives) {
  for (int method : {ZIP_CM_STORE, ZIP_CM_DEFLATE})
    EXPECT_EQ(
        take(load(writeNpz({{"x", makeRamp("(2, 2)", 4)}}, method), pair)),
        twoPairs);
}

TEST_F(Formats, GoesByContentsNotExtension) {
  EXPECT_EQ(take(load(write("a.npz", makeRamp("(2, 2)", 4)), pair)), twoPairs);
}

TEST_F(Formats, ReadsEveryHeaderVersionAndSpelling) {
  for (char version : {1, 2, 3}) {
    std::string file =
        makeNpyFrom(R"({"shape":(2L,2L),"fortran_order":False,"descr":"|u1"})",
                    bytesOf<uint8_t>({0, 1, 2, 3}), version);
    EXPECT_EQ(take(load(write("a.npy", file), pair)), twoPairs);
  }
}

TEST_F(Formats, ReadsBothByteOrders) {
  auto readPair = [&](const std::string &type,
                      const std::vector<uint8_t> &bytes) {
    std::string file = makeNpy(type, "(1, 2)", bytesOf(bytes));
    return take(load(write("a.npy", file), pair)).front();
  };
  using testing::ElementsAre;
  EXPECT_THAT(readPair(">i2", {1, 2, 0xff, 0xfe}), ElementsAre(258, -2));
  EXPECT_THAT(readPair("<u2", {1, 2, 0xff, 0xfe}), ElementsAre(513, 65279));
  EXPECT_THAT(readPair(">f2", {0x3c, 0, 0xc1, 0}), ElementsAre(1, -2.5));
  EXPECT_THAT(readPair(">f4", {0x3f, 0x80, 0, 0, 0xc0, 0x20, 0, 0}),
              ElementsAre(1, -2.5));
  EXPECT_THAT(readPair("|b1", {0, 1}), ElementsAre(0, 1));
}

static eval::ByteStream streamText(llvm::StringRef bytes) {
  return [bytes](llvm::MutableArrayRef<char> buffer) mutable -> llvm::Error {
    llvm::copy(bytes.take_front(buffer.size()), buffer.begin());
    bytes = bytes.substr(buffer.size());
    return llvm::Error::success();
  };
}

TEST(FortranOrder, IsTransposedInBlocksOfAnySize) {
  // Each element holds its own row-major index.
  std::vector<int16_t> stored, expected(5 * 2 * 3);
  for (int k = 0; k < 3; ++k)
    for (int j = 0; j < 2; ++j)
      for (int i = 0; i < 5; ++i)
        stored.push_back(static_cast<int16_t>((i * 2 + j) * 3 + k));
  std::iota(expected.begin(), expected.end(), 0);
  std::string file = makeNpy("<i2", "(5, 2, 3)", bytesOf(stored), true);

  for (int gatherBytes : {1, 24, 1000}) {
    eval::NpyArray array(
        "", [&] { return streamText(file); }, file.size(), gatherBytes);
    std::vector<char> bytes(60);
    EXPECT_EQ(messageOf(take(array.open())(bytes)), "");
    EXPECT_EQ(bytes, bufferOf(expected)) << gatherBytes;
  }
}

TEST_F(Formats, RefusesWhatIsNoNumpyFile) {
  EXPECT_EQ(refusal(locate("none.npz"), pair), "No such file or directory");
  EXPECT_THAT(refusal(folder, pair), HasSubstr("the folder holds no"));
  EXPECT_EQ(refusal(write("a.npy", ""), pair), "the file is empty");
  EXPECT_THAT(refusal(write("a.npy", "1,2\n"), pair),
              HasSubstr("not an .npy or .npz file"));
}

TEST_F(Formats, RefusesArraysThatAreNotRealNumbers) {
  auto refuse = [&](const std::string &file) {
    return refusal(write("a.npy", file), pair);
  };
  EXPECT_THAT(refuse(makeNpy("|O", "(2,)", "\x80\x04")), HasSubstr("pickled"));
  EXPECT_THAT(refuse(makeNpy("<c8", "(1,)", "12345678")), HasSubstr("'<c8'"));
  EXPECT_THAT(refuse(makeNpy("<U1", "(1,)", "1234")), HasSubstr("'<U1'"));
  EXPECT_THAT(refuse(makeNpyFrom("{'descr': [('a', '<f4')]}", "")),
              HasSubstr("named fields"));
}

TEST_F(Formats, RefusesShapesThatTheBytesContradict) {
  EXPECT_EQ(refusal(write("a.npy", makeRamp("(2, 2)", 3)), pair),
            "it is truncated: float32 elements of shape (2, 2) take 16 bytes, "
            "but there are 12");
  EXPECT_THAT(refusal(write("a.npy", makeRamp("(2, 2)", 5)), pair),
              HasSubstr("more than its header declares"));
  for (const char *shape : {"(-1, 2)", "(4611686018427387904, 2)", "(2, x)"})
    EXPECT_EQ(refusal(write("a.npy", makeRamp(shape, 0)), pair),
              "the .npy header is damaged");
}

TEST_F(Formats, RefusesEveryTruncation) {
  writeNpz({{"x", makeRamp("(2, 2)", 4)}});
  for (const std::string &file : {makeRamp("(2, 2)", 4), read("data.npz")})
    for (size_t size = 6; size < file.size(); ++size)
      EXPECT_THAT(refusal(write("cut", file.substr(0, size)), pair),
                  HasSubstr("truncated"));
}

TEST_F(Formats, ReportsAWrongCrcBeforeAnySample) {
  std::string path = writeNpz({{"x", makeRamp("(2, 2)", 4)}}, ZIP_CM_STORE);
  std::string file = read("data.npz");
  file[file.find(bytesOf<float>({3}))] ^= 1;
  write("data.npz", file);
  EXPECT_EQ(refusal(path, {floats("x", {2})}),
            "sample 0 of input 'x': array 'x': it is damaged (CRC error)");
}

TEST_F(Formats, NeverMisreadsAnArchiveWithADamagedByte) {
  for (int method : {ZIP_CM_STORE, ZIP_CM_DEFLATE}) {
    writeNpz({{"x", makeRamp("(2, 2)", 4)},
              {"labels", makeNpy("|u1", "(2,)", "\7\5")}},
             method);
    std::string whole = read("data.npz");
    for (size_t i = 0; i < whole.size(); ++i) {
      std::string file = whole;
      file[i] ^= 0x11;
      std::string path = write("damaged", file);
      if (llvm::Expected<Values> values = load(path, pair))
        EXPECT_EQ(*values, (Values{{0, 1, 7}, {2, 3, 5}})) << "byte " << i;
      else
        EXPECT_THAT(messageOf(values.takeError()), HasSubstr(path));
    }
  }
}

//===- FileTest.cpp - Damaged files and external data ---------------------===//

#include "dialect/NN/IR/Constants.h"
#include "tests/unit/Importer/ImporterTest.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace pq;
using namespace pq::importer;

namespace {

class File : public ImporterTest {
protected:
  static std::string getLoadError(StringRef path) {
    std::string error = toString(OnnxModel::load(path).takeError());
    StringRef cause = error;
    EXPECT_TRUE(cause.consume_front(("cannot read '" + path + "': ").str()));
    return cause.str();
  }

  static onnx::ModelProto makeModel() {
    onnx::ModelProto model = parse("() => (float y) { y = Identity(w) }");
    addWeight(model, "w", {500});
    return model;
  }

  /// Moves the weight to "data.bin" after 3 bytes, and points to `location`.
  onnx::ModelProto makeExternal(const std::string &location,
                                const std::string &offset = "3") const {
    onnx::ModelProto model = makeModel();
    onnx::TensorProto &weight = *model.mutable_graph()->mutable_initializer(0);
    write("data.bin", "pad" + weight.raw_data());
    weight.clear_raw_data();
    weight.set_data_location(onnx::TensorProto::EXTERNAL);
    for (auto [key, value] :
         {std::pair("location", location), std::pair("offset", offset)}) {
      onnx::StringStringEntryProto &entry = *weight.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
    return model;
  }
};

} // namespace

TEST_F(File, ThatIsNoModelSaysWhatItIs) {
  EXPECT_EQ(getLoadError((folder + "/absent").str()),
            "No such file or directory");
  EXPECT_EQ(getLoadError(folder), "it is not a regular file");
  EXPECT_EQ(getLoadError(write("m", "")), "the file is empty");
  EXPECT_EQ(getLoadError(write("m", "some words")),
            "it is not an ONNX model, or it is truncated or damaged");
  EXPECT_EQ(getLoadError(write("m", "version https://git-lfs")),
            "it is a Git LFS pointer (run `git lfs pull`), not an ONNX model");
}

TEST_F(File, IsRefusedWhereverItIsCut) {
  onnx::ModelProto model = parse("(float[2] x) => (float y) { y = Add(x, w) }");
  addWeight(model, "w", {2});
  std::string bytes = model.SerializeAsString();
  for (size_t size = 1; size < bytes.size(); ++size)
    EXPECT_TRUE(StringRef(getLoadError(write("m", bytes.substr(0, size))))
                    .contains("truncated"));
}

TEST_F(File, MustHoldTheDataThatAShapeNeeds) {
  onnx::ModelProto model = makeModel();
  onnx::TensorProto &weight = *model.mutable_graph()->mutable_initializer(0);
  weight.set_dims(0, 501);
  EXPECT_EQ(import(model), "initializer 'w': it holds 2000 bytes of data, but "
                           "shape [501] needs 2004");
  weight.set_dims(0, -500);
  EXPECT_EQ(import(model), "initializer 'w': shape [-500] has a negative size");
}

TEST_F(File, MayKeepWeightsBesideItAtAnyOffset) {
  ASSERT_EQ(import(makeExternal("data.bin")), "");
  EXPECT_EQ(nn::ConstantData::of(getResult())->get<float>(499), 499);
  EXPECT_EQ(import(makeExternal("data.bin", "9999")),
            "initializer 'w': its data runs past the end of 'data.bin'");
  EXPECT_EQ(import(makeExternal("data.bin", "-1")),
            "initializer 'w': its offset or length is not a size");
}

TEST_F(File, HashesItsExternalData) {
  onnx::ModelProto model = makeExternal("data.bin");
  std::string before = cantFail(load(model)).computeHash();
  EXPECT_EQ(cantFail(load(model)).computeHash(), before);
  write("data.bin", std::string(2003, 'x'));
  EXPECT_NE(cantFail(load(model)).computeHash(), before);
}

TEST_F(File, NeverReadsOutsideItsFolder) {
  std::string outside = (folder + "/data.bin").str();
  ASSERT_FALSE(sys::fs::create_directory(folder + "/inner"));
  ASSERT_FALSE(sys::fs::create_link(outside, folder + "/inner/link"));
  for (const char *location : {"../data.bin", outside.c_str(), "link"}) {
    std::string path =
        write("inner/model.onnx", makeExternal(location).SerializeAsString());
    EXPECT_TRUE(StringRef(getLoadError(path))
                    .ends_with("it lies outside the model's folder"))
        << location;
  }
}

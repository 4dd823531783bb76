//===- DataTest.h - Builds NumPy's files byte by byte ---------------------===//

#ifndef PQ_TESTS_UNIT_DATA_DATATEST_H
#define PQ_TESTS_UNIT_DATA_DATATEST_H

#include "data/Dataset.h"
#include "data/Elements.h"
#include "data/Numpy/Zip.h"
#include "tests/unit/Support/Files.h"

#include <gmock/gmock.h>
#include <numeric>

namespace pq::test {

/// For each sample, the elements of one input after another.
using Values = std::vector<std::vector<double>>;

template <typename T>
std::string bytesOf(const std::vector<T> &values) {
  return {reinterpret_cast<const char *>(values.data()),
          values.size() * sizeof(T)};
}

template <typename T>
std::vector<char> bufferOf(const std::vector<T> &values) {
  std::string bytes = bytesOf(values);
  return {bytes.begin(), bytes.end()};
}

inline std::string makeNpyFrom(const std::string &dictionary,
                               const std::string &elements, char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(dictionary.size());
  return std::string("\x93NUMPY") + version + '\0' + length + dictionary +
         elements;
}

inline std::string makeNpy(const std::string &type, const std::string &shape,
                           const std::string &elements, bool fortran = false) {
  return makeNpyFrom("{'descr': '" + type +
                         "', 'fortran_order': " + (fortran ? "True" : "False") +
                         ", 'shape': " + shape + ", }\n",
                     elements);
}

/// An array of `count` floats: 0, 1, 2 and so on.
inline std::string makeRamp(const std::string &shape, int count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 0.0F);
  return makeNpy("<f4", shape, bytesOf(values));
}

inline llvm::Expected<Values> collect(eval::SampleSource &source,
                                      const std::vector<TensorSpec> &inputs) {
  Values values;
  if (llvm::Error error = source.forEach([&](const eval::Sample &sample) {
        values.emplace_back();
        for (auto [input, bytes] : llvm::zip_equal(inputs, sample.inputs))
          llvm::append_range(values.back(), eval::toDoubles(input.type, bytes));
        if (sample.label)
          values.back().push_back(static_cast<double>(*sample.label));
        return llvm::Error::success();
      }))
    return error;
  EXPECT_EQ(source.size(), std::ssize(values));
  return values;
}

/// Reads a whole file. A label follows its sample's elements.
inline llvm::Expected<Values> load(const std::string &path,
                                   const std::vector<TensorSpec> &inputs,
                                   const eval::BindOptions &options = {}) {
  llvm::Expected<eval::Dataset> data = eval::Dataset::open(path);
  if (!data)
    return data.takeError();
  auto source = data->bind({inputs, {}}, options);
  if (!source)
    return source.takeError();
  return collect(**source, inputs);
}

/// The message that refuses a file, less the path that must start it.
inline std::string refusal(const std::string &path,
                           const std::vector<TensorSpec> &inputs,
                           const eval::BindOptions &options = {}) {
  std::string message = messageOf(load(path, inputs, options).takeError());
  llvm::StringRef cause = message;
  EXPECT_TRUE(cause.consume_front(path + ": ")) << message;
  return cause.str();
}

inline TensorSpec floats(std::string name, std::vector<int64_t> shape) {
  return {std::move(name), DataType::Float32, std::move(shape)};
}

class DataTest : public FolderTest {
protected:
  std::string
  writeNpz(const std::vector<std::pair<std::string, std::string>> &arrays,
           int method = ZIP_CM_DEFLATE) const {
    std::string path = locate("data.npz");
    zip_t *archive =
        take(eval::openZip(path, ZIP_CREATE | ZIP_TRUNCATE)).release();
    for (const auto &[name, bytes] : arrays) {
      zip_source_t *source =
          zip_source_buffer(archive, bytes.data(), bytes.size(), 0);
      zip_set_file_compression(
          archive, zip_file_add(archive, (name + ".npy").c_str(), source, 0),
          method, 0);
    }
    EXPECT_EQ(zip_close(archive), 0);
    return path;
  }
};

} // namespace pq::test

#endif // PQ_TESTS_UNIT_DATA_DATATEST_H

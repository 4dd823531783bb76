//===- Files.h - Files and errors in unit tests ---------------------------===//

#ifndef PQ_TESTS_UNIT_SUPPORT_FILES_H
#define PQ_TESTS_UNIT_SUPPORT_FILES_H

#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"

#include <filesystem>
#include <fstream>
#include <gtest/gtest.h>
#include <set>
#include <sstream>

namespace pq::test {

/// The error's message, or nothing for success.
inline std::string messageOf(llvm::Error error) {
  return llvm::toString(std::move(error));
}

/// The value of a step that a test cannot go on without.
template <typename T>
T take(llvm::Expected<T> value) {
  if (!value)
    throw std::runtime_error(messageOf(value.takeError()));
  return std::move(*value);
}

/// Gives each test an empty folder.
class FolderTest : public testing::Test {
protected:
  void SetUp() override {
    llvm::SmallString<128> created;
    ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("pq-test", created));
    folder = created.str();
  }

  void TearDown() override { std::filesystem::remove_all(folder); }

  std::string locate(const std::string &name) const {
    return folder + "/" + name;
  }

  std::string write(const std::string &name, const std::string &bytes) const {
    std::ofstream(locate(name), std::ios::binary) << bytes;
    return locate(name);
  }

  std::string read(const std::string &name) const {
    std::ostringstream bytes;
    bytes << std::ifstream(locate(name), std::ios::binary).rdbuf();
    return bytes.str();
  }

  std::set<std::string> list() const {
    std::set<std::string> names;
    for (const auto &entry : std::filesystem::directory_iterator(folder))
      names.insert(entry.path().filename());
    return names;
  }

  std::string folder;
};

} // namespace pq::test

#endif // PQ_TESTS_UNIT_SUPPORT_FILES_H

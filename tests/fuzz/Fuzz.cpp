//===- Fuzz.cpp - libFuzzer's way into each fuzzer ------------------------===//

#include "tests/fuzz/Fuzz.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <fstream>

using namespace llvm;
using namespace pq;

std::string fuzz::saveFile(StringRef path, StringRef bytes) {
  std::ignore = sys::fs::create_directories(sys::path::parent_path(path));
  std::ofstream file(path.str(), std::ios::binary);
  if (!(file << std::string_view(bytes) << std::flush))
    reportFinding("cannot write " + path);
  return path.str();
}

void fuzz::reportFinding(const Twine &message) {
  errs() << "finding: " << message << '\n';
  std::abort();
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const StringRef bytes = toStringRef(ArrayRef(data, size));
  if (Error error = fuzz::tryInput(bytes)) {
    const std::string message = toString(std::move(error));
    // A message may quote its input.
    constexpr StringLiteral excuse = "internal error";
    if (message.empty() ||
        (StringRef(message).contains(excuse) && !bytes.contains(excuse)))
      fuzz::reportFinding("the refusal names no cause: " + message);
  }
  return 0;
}

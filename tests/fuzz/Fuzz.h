//===- Fuzz.h - What the fuzzers share ------------------------------------===//

#ifndef PQ_TESTS_FUZZ_FUZZ_H
#define PQ_TESTS_FUZZ_FUZZ_H

#include "llvm/Support/Error.h"

namespace pq::fuzz {

/// Each fuzzer defines this. It returns a refusal, which is a good outcome.
llvm::Error tryInput(llvm::StringRef bytes);

/// Writes a file under the working folder, and returns its `path`.
std::string saveFile(llvm::StringRef path, llvm::StringRef bytes);

/// Stops the fuzzer with a finding.
[[noreturn]] void reportFinding(const llvm::Twine &message);

/// Removes the first byte, which chooses among the ways to read the rest.
inline unsigned takeChoice(llvm::StringRef &bytes) {
  const unsigned choice = bytes.empty() ? 0 : *bytes.bytes_begin();
  bytes = bytes.substr(1);
  return choice;
}

} // namespace pq::fuzz

#endif // PQ_TESTS_FUZZ_FUZZ_H

//===- SampleError.h - A sample that cannot be used -----------------------===//

#ifndef PQ_EVAL_SAMPLEERROR_H
#define PQ_EVAL_SAMPLEERROR_H

#include "llvm/Support/Error.h"

namespace pq::eval {

/// It does not know its file, which the caller adds with `blameFile`.
class SampleError : public llvm::ErrorInfo<SampleError> {
public:
  // NOLINTNEXTLINE(readability-identifier-naming): LLVM fixes the name.
  static inline char ID = 0;

  /// `index` counts from 0, as NumPy does.
  SampleError(int64_t index, const llvm::Twine &reason)
      : index(index), reason(reason.str()) {}

  void log(llvm::raw_ostream &os) const override {
    os << "sample " << index << ": " << reason;
  }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

private:
  int64_t index;
  std::string reason;
};

/// Puts `path` before a SampleError, and passes any other error on.
inline llvm::Error blameFile(llvm::StringRef path, llvm::Error error) {
  return llvm::handleErrors(std::move(error), [&](const SampleError &fault) {
    return llvm::createStringError(path + ": " + fault.message());
  });
}

} // namespace pq::eval

#endif // PQ_EVAL_SAMPLEERROR_H

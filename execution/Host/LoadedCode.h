//===- LoadedCode.h - What an Executable needs from a loader --------------===//

#ifndef PQ_EXECUTION_HOST_LOADEDCODE_H
#define PQ_EXECUTION_HOST_LOADEDCODE_H

#include "execution/Host/Executable.h"

namespace pq::execution {

/// Keeps a model's code in this process for as long as it lives.
class LoadedCode {
public:
  virtual ~LoadedCode() = default;

  virtual llvm::Expected<void *> lookup(const std::string &symbol) = 0;
};

/// Finds the entry points of the model called `name`, and gives it an arena and
/// its threads.
llvm::Expected<std::unique_ptr<Executable>>
makeExecutable(std::shared_ptr<LoadedCode> code, llvm::StringRef name,
               int threads, bool isReentrant);

} // namespace pq::execution

#endif // PQ_EXECUTION_HOST_LOADEDCODE_H

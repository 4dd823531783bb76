//===- MemoryFile.h - A file that is in no folder -------------------------===//

#ifndef PQ_EXECUTION_HOST_MEMORYFILE_H
#define PQ_EXECUTION_HOST_MEMORYFILE_H

#include "llvm/Support/Error.h"

namespace pq::execution {

/// Closes a descriptor at the end of its life.
class Descriptor {
public:
  explicit Descriptor(int number = -1) : number(number) {}
  Descriptor(Descriptor &&other) noexcept
      : number(std::exchange(other.number, -1)) {}
  Descriptor &operator=(Descriptor &&other) noexcept {
    std::swap(number, other.number);
    return *this;
  }
  ~Descriptor();

  int get() const { return number; }
  /// Serves this process, and a child that inherits the descriptor.
  std::string getPath() const {
    return "/proc/self/fd/" + std::to_string(number);
  }

private:
  int number;
};

/// However the program ends, such a file is not left behind.
llvm::Expected<Descriptor> createMemoryFile(llvm::StringRef contents);

} // namespace pq::execution

#endif // PQ_EXECUTION_HOST_MEMORYFILE_H

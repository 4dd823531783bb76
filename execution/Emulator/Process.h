//===- Process.h - A child that talks on its standard streams -------------===//

#ifndef PQ_EXECUTION_EMULATOR_PROCESS_H
#define PQ_EXECUTION_EMULATOR_PROCESS_H

#include "support/Host/Host.h"

#include "llvm/ADT/ArrayRef.h"

#include <sys/types.h>

namespace pq::execution {

/// The child ends with this object, or with this process however that ends.
class Process {
public:
  /// `command` starts with the program's path. The child inherits `files`.
  static llvm::Expected<std::unique_ptr<Process>>
  start(llvm::ArrayRef<std::string> command, llvm::ArrayRef<int> files);

  Process(const Process &) = delete;
  Process &operator=(const Process &) = delete;
  ~Process();

  /// From now on the child may use this much processor time before it counts as
  /// hung. Unlike the time of day, that does not depend on the machine's load.
  void allow(double seconds);

  /// After an error, which says how the child ended, it is gone.
  llvm::Error send(const void *data, size_t bytes);
  llvm::Error receive(void *data, size_t bytes);

private:
  Process() = default;

  double getProcessorSeconds() const;
  llvm::Error waitUntilReady(short event);
  llvm::Error explainEnd();
  /// Returns the status, as waitpid gives it.
  int stop();

  pid_t child = -1;
  Descriptor socket;
  /// The child's standard error.
  Descriptor log;
  double allowed = 0;
  double deadline = 0;
};

} // namespace pq::execution

#endif // PQ_EXECUTION_EMULATOR_PROCESS_H

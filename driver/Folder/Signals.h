//===- Signals.h - Cleans up when a signal ends the program ---------------===//
//
// LLVM's RemoveFileOnSignal removes no folders, and its handlers would also
// replace Python's, and catch a SIGHUP that nohup ignores.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_DRIVER_FOLDER_SIGNALS_H
#define PQ_DRIVER_FOLDER_SIGNALS_H

namespace pq::driver {

/// From now on, a signal that ends the program first removes temporary files. A
/// crash also prints `message` and its description, and exits with `status`.
/// Only a program that owns its signals may call this.
void installSignalHandlers(const char *message, int status);

/// Names the one folder of files to remove, or null, and returns the last.
const char *setTemporaryFolder(const char *path);

/// For a program that is about to end with no destructor run.
void removeTemporaryFiles();

} // namespace pq::driver

#endif // PQ_DRIVER_FOLDER_SIGNALS_H

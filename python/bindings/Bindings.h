//===- Bindings.h - What the parts of the extension module share ----------===//

#ifndef PQ_PYTHON_BINDINGS_BINDINGS_H
#define PQ_PYTHON_BINDINGS_BINDINGS_H

#include "python/bindings/Interpreter.h"

#include "llvm/Support/Error.h"

namespace pq::eval {
class Runner;
} // namespace pq::eval

namespace pq::python {

std::vector<PyMethodDef> listCodecFunctions();
std::vector<PyMethodDef> listCommandFunctions();
std::vector<PyMethodDef> listLibraryFunctions();

/// Calls `metric` with a library that works only until it returns. The caller
/// does not hold the GIL.
double lendToMetric(eval::Runner &runner, PyObject *metric);

/// Raises `error`, if it is one, as the package's exception of that name. It
/// takes the GIL itself.
void check(llvm::Error error, const char *exception = "Error");

template <typename T>
T unwrap(llvm::Expected<T> value, const char *exception = "Error") {
  check(value.takeError(), exception);
  return std::move(*value);
}

} // namespace pq::python

#endif // PQ_PYTHON_BINDINGS_BINDINGS_H

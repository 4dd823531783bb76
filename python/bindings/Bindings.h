//===- Bindings.h - What the parts of the extension module share ----------===//

#ifndef PQ_PYTHON_BINDINGS_BINDINGS_H
#define PQ_PYTHON_BINDINGS_BINDINGS_H

#include "llvm/Support/Error.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

namespace pq::eval {
class Runner;
} // namespace pq::eval

namespace pq::python {

namespace nb = nanobind;

/// Shares the memory of any object with the buffer protocol.
template <typename T>
using Vector = nb::ndarray<T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

void defineCodec(nb::module_ &module);
void defineCommands(nb::module_ &module);
void defineLibrary(nb::module_ &module);

/// Calls `metric` with a Library that works only until it returns. The caller
/// does not hold the GIL.
double lendToMetric(eval::Runner &runner, nb::handle metric);

/// Raises `error`, if it is one, as the package's exception of that name. It
/// takes the GIL itself.
void check(llvm::Error error, const char *exception = "Error");

template <typename T>
T unwrap(llvm::Expected<T> value, const char *exception = "Error") {
  check(value.takeError(), exception);
  return std::move(*value);
}

/// Names and paths need not be UTF-8.
nb::str toText(llvm::StringRef text);

inline llvm::StringRef view(const nb::bytes &bytes) {
  return {bytes.c_str(), bytes.size()};
}

inline llvm::ArrayRef<char> view(const Vector<const uint8_t> &bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

inline nb::bytes toBytes(llvm::StringRef bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}

template <typename Function>
auto withoutGil(Function function) {
  const nb::gil_scoped_release released;
  return function();
}

} // namespace pq::python

#endif // PQ_PYTHON_BINDINGS_BINDINGS_H

//===- Module.cpp - The extension module posit_quantize._core -------------===//

#include "codegen/Object/CrashRecovery.h"
#include "python/bindings/Bindings.h"

using namespace pq;
using namespace pq::python;

nb::str python::toText(llvm::StringRef text) {
  PyObject *decoded =
      PyUnicode_DecodeUTF8(text.begin(), std::ssize(text), "surrogateescape");
  if (!decoded)
    throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

void python::check(llvm::Error error, const char *exception) {
  if (!error)
    return;
  const nb::gil_scoped_acquire gil;
  const nb::str message = toText(llvm::toString(std::move(error)));
  const nb::object type =
      nb::module_::import_("posit_quantize._errors").attr(exception);
  PyErr_SetObject(type.ptr(), message.ptr());
  throw nb::python_error();
}

NB_MODULE(_core, module) {

  codegen::enableCrashRecovery();
  // A worker's thread may keep its library until the process ends.
  nb::set_leak_warnings(false);
  module.attr("VERSION") = PQ_VERSION;
  defineCodec(module);
  defineLibrary(module);
  defineCommands(module);
}

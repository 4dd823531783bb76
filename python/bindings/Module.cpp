//===- Module.cpp - The extension module posit_quantize._native -----------===//

#include "codegen/Object/CrashRecovery.h"
#include "python/bindings/Bindings.h"

using namespace pq;
using namespace pq::python;

void python::check(llvm::Error error, const char *exception) {
  if (!error)
    return;
  const auto gil = holdGil();
  const Object message = write(llvm::toString(std::move(error)));
  const Object errors = own(PyImport_ImportModule("posit_quantize._errors"));
  PyErr_SetObject(getAttribute(errors.get(), exception).get(), message.get());
  throw Raised();
}

static std::string getVersion() { return PQ_VERSION; }

// NOLINTNEXTLINE(readability-identifier-naming, bugprone-reserved-identifier)
PyMODINIT_FUNC PyInit__native() {
  static std::vector<PyMethodDef> functions = [] {
    std::vector all = {
        define<getVersion>("get_version"),
        define<codegen::enableCrashRecovery>("recover_from_crashes")};
    for (auto *list :
         {listCodecFunctions, listCommandFunctions, listLibraryFunctions})
      llvm::append_range(all, list());
    all.emplace_back();
    return all;
  }();
  static PyModuleDef module = {PyModuleDef_HEAD_INIT,
                               "_native",
                               nullptr,
                               -1,
                               functions.data(),
                               nullptr,
                               nullptr,
                               nullptr,
                               nullptr};
  return PyModule_Create(&module);
}

//===- Interpreter.h - C++ values to and from Python's --------------------===//
//
// This uses only the stable ABI of Python 3.11, which no binding library offers
// without a package of its own at run time.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_PYTHON_BINDINGS_INTERPRETER_H
#define PQ_PYTHON_BINDINGS_INTERPRETER_H

#include <Python.h>

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringRef.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace pq::python {

/// Thrown once Python's own exception is set.
struct Raised {};

struct Release {
  void operator()(PyObject *object) const { Py_DecRef(object); }
  void operator()(Py_buffer *buffer) const {
    PyBuffer_Release(buffer);
    delete buffer;
  }
};
using Object = std::unique_ptr<PyObject, Release>;

/// Takes the result of a call that returns a new reference, or null.
inline Object own(PyObject *result) {
  if (!result)
    throw Raised();
  return Object(result);
}

template <typename Function>
auto withoutGil(Function function) {
  const llvm::scope_exit restore(
      [state = PyEval_SaveThread()] { PyEval_RestoreThread(state); });
  return function();
}

[[nodiscard]] inline auto holdGil() {
  return llvm::scope_exit(
      [state = PyGILState_Ensure()] { PyGILState_Release(state); });
}

/// Becomes a bytearray. A plain string becomes a str.
struct Bytes {
  std::string bytes;
};

/// Shares the memory of any contiguous object with the buffer protocol.
struct Buffer {
  template <typename T = char>
  llvm::MutableArrayRef<T> get() const {
    return {static_cast<T *>(view->buf), view->len / sizeof(T)};
  }
  llvm::StringRef getText() const { return {get().data(), get().size()}; }

  std::unique_ptr<Py_buffer, Release> view;
};

template <typename T, template <typename...> typename Template>
constexpr bool isA = false;
template <template <typename...> typename Template, typename... Arguments>
constexpr bool isA<Template<Arguments...>, Template> = true;

/// A pointer to anything but a PyObject comes from a capsule. Names and paths
/// need not be UTF-8.
template <typename T>
T read(PyObject *object) {
  T value{};
  if constexpr (std::is_same_v<T, PyObject *>) {
    value = object;
  } else if constexpr (std::is_pointer_v<T>) {
    value = static_cast<T>(PyCapsule_GetPointer(object, typeid(T).name()));
  } else if constexpr (std::is_arithmetic_v<T>) {
    value = std::is_integral_v<T> ? static_cast<T>(PyLong_AsLongLong(object))
                                  : static_cast<T>(PyFloat_AsDouble(object));
  } else if constexpr (std::is_same_v<T, Buffer>) {
    value.view.reset(new Py_buffer());
    PyObject_GetBuffer(object, value.view.get(), PyBUF_SIMPLE);
  } else if constexpr (std::is_same_v<T, std::string>) {
    const Object encoded =
        own(PyUnicode_Check(object)
                ? PyUnicode_AsEncodedString(object, "utf-8", "surrogateescape")
                : Py_NewRef(object));
    value = read<Buffer>(encoded.get()).getText();
  } else if constexpr (isA<T, std::optional>) {
    if (object != Py_None)
      value = read<typename T::value_type>(object);
  } else if constexpr (isA<T, std::vector>) {
    const Py_ssize_t size = PySequence_Size(object);
    for (Py_ssize_t i = 0; i < size; ++i)
      value.push_back(read<typename T::value_type>(
          own(PySequence_GetItem(object, i)).get()));
  } else {
    Py_ssize_t next = 0;
    std::apply(
        [&]<typename... Parts>(Parts &...parts) {
          ((parts = read<Parts>(own(PySequence_GetItem(object, next++)).get())),
           ...);
        },
        value);
  }
  if (PyErr_Occurred())
    throw Raised();
  return value;
}

/// A unique_ptr becomes a capsule.
template <typename T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): some types are moved.
Object write(T value) {
  if constexpr (std::is_same_v<T, Object>) {
    return value;
  } else if constexpr (std::is_same_v<T, PyObject *>) {
    return own(Py_NewRef(value));
  } else if constexpr (isA<T, std::unique_ptr>) {
    using Pointer = T::pointer;
    return own(PyCapsule_New(
        value.release(), typeid(Pointer).name(), [](PyObject *capsule) {
          delete static_cast<Pointer>(
              PyCapsule_GetPointer(capsule, typeid(Pointer).name()));
        }));
  } else if constexpr (std::is_integral_v<T>) {
    return own(PyLong_FromLongLong(static_cast<long long>(value)));
  } else if constexpr (std::is_same_v<T, Bytes>) {
    return own(PyByteArray_FromStringAndSize(value.bytes.data(),
                                             std::ssize(value.bytes)));
  } else if constexpr (std::is_convertible_v<T, llvm::StringRef>) {
    const llvm::StringRef text = value;
    return own(PyUnicode_DecodeUTF8(text.begin(), std::ssize(text),
                                    "surrogateescape"));
  } else if constexpr (isA<T, std::optional>) {
    return value ? write(std::move(*value)) : write(Py_None);
  } else if constexpr (isA<T, std::vector>) {
    Object list = own(PyList_New(std::ssize(value)));
    for (auto [place, item] : llvm::enumerate(value))
      PyList_SetItem(list.get(), place, write(std::move(item)).release());
    return list;
  } else {
    return std::apply(
        [](auto &...parts) {
          return own(
              PyTuple_Pack(sizeof...(parts), write(std::move(parts)).get()...));
        },
        value);
  }
}

inline Object getAttribute(PyObject *object, const char *name) {
  return own(PyObject_GetAttrString(object, name));
}

template <typename... Arguments>
Object callMethod(PyObject *object, const char *name, Arguments... arguments) {
  return own(
      PyObject_CallObject(getAttribute(object, name).get(),
                          write(std::tuple(std::move(arguments)...)).get()));
}

template <typename Result, typename... Parameters>
Object callWith(Result (*function)(Parameters...), PyObject *arguments) {
  auto values = read<std::tuple<std::decay_t<Parameters>...>>(arguments);
  if constexpr (std::is_void_v<Result>) {
    std::apply(function, std::move(values));
    return write(Py_None);
  } else {
    return write(std::apply(function, std::move(values)));
  }
}

/// A row of the module's table.
template <auto Function>
PyMethodDef define(const char *name) {
  auto call = [](PyObject *, PyObject *arguments) -> PyObject * {
    try {
      return callWith(Function, arguments).release();
    } catch (const Raised &) {
      return nullptr;
    } catch (const std::bad_alloc &) {
      return PyErr_NoMemory();
    } catch (const std::exception &exception) {
      PyErr_SetString(PyExc_RuntimeError, exception.what());
      return nullptr;
    }
  };
  return {name, call, METH_VARARGS, nullptr};
}

} // namespace pq::python

#endif // PQ_PYTHON_BINDINGS_INTERPRETER_H

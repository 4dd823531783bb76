//===- Codec.cpp - Arrays of numbers to and from posit codes --------------===//

#include "posit/Convert.h"
#include "python/bindings/Bindings.h"
#include "quantizer/Plan/Request.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

using namespace pq;
using namespace pq::python;

template <typename T>
using Vector = nb::ndarray<T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

static llvm::Expected<PositFormat> parseFormat(llvm::StringRef text,
                                               llvm::StringRef rounding) {
  auto request = quantizer::FormatRequest::parse(text);
  if (!request)
    return request.takeError();
  if (!request->es)
    return llvm::createStringError("expected a posit with its es, such as "
                                   "posit8e1 or posit16, but found '" +
                                   text + "'");
  PositFormat format{request->width, *request->es};
  if (auto error = quantizer::parseRounding(rounding).moveInto(format.rounding))
    return error;
  return format;
}

template <typename From, typename To, To (*Convert)(PositFormat, From)>
static void convertAll(PositFormat format, const Vector<const From> &source,
                       const Vector<To> &result) {
  if (source.size() != result.size())
    throw nb::value_error("the arrays differ in size");
  const nb::gil_scoped_release released;
  std::transform(source.data(), source.data() + source.size(), result.data(),
                 [format](From element) { return Convert(format, element); });
}

void python::defineCodec(nb::module_ &module) {
  nb::class_<PositFormat>(module, "Format")
      .def("__init__",
           [](PositFormat *self, const std::string &text,
              const std::string &rounding) {
             new (self)
                 PositFormat(unwrap(parseFormat(text, rounding), "UsageError"));
           })
      .def_ro("width", &PositFormat::width)
      .def_prop_ro("storage_width", &PositFormat::storageWidth)
      .def_prop_ro("max_exponent", &PositFormat::maxExponent)
      .def("encode", convertAll<double, uint32_t, positFromDouble>)
      .def("decode", convertAll<uint32_t, double, positToDouble>);
}

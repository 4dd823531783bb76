//===- Codec.cpp - Arrays of numbers to and from posit codes --------------===//

#include "driver/Options/Values.h"
#include "posit/Convert.h"
#include "python/bindings/Bindings.h"

#include <nanobind/stl/string.h>

using namespace pq;
using namespace pq::python;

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
                 PositFormat(unwrap(driver::parsePosit(text), "UsageError"));
             self->rounding =
                 unwrap(quantizer::parseRounding(rounding), "UsageError");
           })
      .def_ro("width", &PositFormat::width)
      .def_prop_ro("storage_width", &PositFormat::storageWidth)
      .def_prop_ro("max_exponent", &PositFormat::maxExponent)
      .def("encode", convertAll<double, uint32_t, positFromDouble>)
      .def("decode", convertAll<uint32_t, double, positToDouble>);
}

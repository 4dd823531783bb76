//===- Codec.cpp - Arrays of numbers to and from posit codes --------------===//

#include "driver/Options/Values.h"
#include "posit/Convert.h"
#include "python/bindings/Bindings.h"
#include "quantizer/Numerics/Grid.h"

using namespace pq;
using namespace pq::python;

static auto parseFormat(const std::string &text, const std::string &rounding) {
  PositFormat format = unwrap(driver::parsePosit(text), "UsageError");
  format.rounding = unwrap(quantizer::parseRounding(rounding), "UsageError");
  return std::tuple(std::make_unique<PositFormat>(format), format.width,
                    format.storageWidth(), format.maxExponent());
}

template <typename From, typename To, To (*Convert)(PositFormat, From)>
static void convertAll(PositFormat *format, const Buffer &source,
                       const Buffer &result) {
  withoutGil([&] {
    for (auto [from, to] : llvm::zip(source.get<From>(), result.get<To>()))
      to = Convert(*format, from);
  });
}

static bool roundBaseline(const std::string &name, const Buffer &values) {
  const auto *format = quantizer::BaselineFormat::find(name);
  if (!format)
    return false;
  const quantizer::Grid grid(*format);
  for (float &value : values.get<float>())
    if (!std::isnan(value))
      value = grid.round(value / format->unit) * format->unit;
  return true;
}

std::vector<PyMethodDef> python::listCodecFunctions() {
  return {define<parseFormat>("parse_format"),
          define<roundBaseline>("round_baseline"),
          define<convertAll<double, uint32_t, positFromDouble>>("encode"),
          define<convertAll<uint32_t, double, positToDouble>>("decode")};
}

//===- Baseline.cpp - The formats that posits are compared with -----------===//

#include "quantizer/Plan/Baseline.h"

using namespace llvm;
using namespace pq::quantizer;

using enum BaselineFormat::Values;
using enum ScaleKind;

static constexpr size_t usualFormats = 4;

// int8 leaves -128 unused, as its runtimes do for weights. The floats are those
// of OCP's FP8 and Microscaling specifications, and they saturate.
// clang-format off
static constexpr auto formats = std::to_array<BaselineFormat>({
    {"int8",       8,  Symmetric,      6,  6,    127,         64,    Any,        0,  "int8"},
    {"fp8-e4m3",   8,  Symmetric,      3,  -6,   448,         64,    Any,        0,  "fp8-e4m3"},
    {"fp16",       16, Symmetric,      10, -14,  65504,       1,     None,       0,  "fp16"},
    // The smallest steps stay normal floats.
    {"bf16",       16, Symmetric,      7,  -119, 0x1.FEp127F, 1,     None,       0,  "bf16"},
    {"fp8-e5m2",   8,  Symmetric,      2,  -14,  57344,       8192,  Any,        0,  "fp8-e5m2"},
    {"mxint8",     8,  Symmetric,      6,  0,    127.0F / 64, 1,     PowerOfTwo, 32, "mxint8"},
    {"mxfp8",      8,  Symmetric,      3,  -6,   448,         256,   PowerOfTwo, 32, "mxfp8"},
    {"mxfp8-e5m2", 8,  Symmetric,      2,  -14,  57344,       32768, PowerOfTwo, 32, "mxfp8-e5m2"},
    {"int7",       7,  TwosComplement, 5,  5,    63,          32,    Any,        0,  "int8"},
    {"int6",       6,  TwosComplement, 4,  4,    31,          16,    Any,        0,  "int8"},
    {"mxfp6",      6,  Symmetric,      3,  0,    7.5,         4,     PowerOfTwo, 32, "mxfp8"},
    {"mxfp6-e3m2", 6,  Symmetric,      2,  -2,   28,          16,    PowerOfTwo, 32, "mxfp8"},
    {"int5",       5,  TwosComplement, 3,  3,    15,          8,     Any,        0,  "int8"},
    {"int4",       4,  TwosComplement, 2,  2,    7,           4,     Any,        0,  "int8"},
    {"mxfp4",      4,  Symmetric,      1,  0,    6,           4,     PowerOfTwo, 32, "mxfp8"},
    {"nf4",        4,  Normal,         0,  0,    1,           1,     Any,        64, "int8"}});
// clang-format on

const BaselineFormat *BaselineFormat::find(StringRef name) {
  for (const BaselineFormat &format : formats)
    if (format.name == (name == "fp8" ? "fp8-e4m3" : name))
      return &format;
  return nullptr;
}

std::optional<Baseline> Baseline::parse(StringRef text) {
  const auto [first, second] = text.split('/');
  const BaselineFormat *weights = BaselineFormat::find(first);
  if (!weights)
    return std::nullopt;
  const BaselineFormat *activations =
      BaselineFormat::find(text.contains('/') ? second : weights->activations);
  // NF4 is defined for weights alone.
  if (!activations || activations->values == Normal)
    return std::nullopt;
  return Baseline{weights, activations};
}

std::string pq::quantizer::toString(Baseline baseline) {
  if (baseline.activations->name == baseline.weights->activations)
    return baseline.weights->name.str();
  return (baseline.weights->name + "/" + baseline.activations->name).str();
}

std::vector<Baseline> pq::quantizer::listAllBaselines() {
  std::vector<Baseline> baselines;
  baselines.reserve(formats.size());
  for (const BaselineFormat &format : formats)
    baselines.push_back(*Baseline::parse(format.name));
  return baselines;
}

std::vector<Baseline> pq::quantizer::listUsualBaselines() {
  return ArrayRef(listAllBaselines()).take_front(usualFormats);
}

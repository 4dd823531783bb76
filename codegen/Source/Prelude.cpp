//===- Prelude.cpp - The helpers that C source starts with ----------------===//

#include "codegen/Source/Prelude.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq::codegen;

static constexpr StringLiteral opening =
    R"(/* Integers are held without a sign, so that they wrap. Reading one as signed
   is up to the compiler, and this fails to compile where it would go wrong. */
typedef char twos_complement_is_needed
    [(int32_t)UINT32_C(0xFFFFFFFC) >> 1 == -2 && sizeof(float) == 4 ? 1 : -1];

typedef uint8_t *byte_pointer;
typedef void (*observer_fn)(void *context, int kernel, void *result);

/* The arena holds one type after another. Only bytes may alias them all, unless
   the compiler is told. */
#ifdef __GNUC__
#define TRANSFER(to, from, type)                                               \
  do {                                                                         \
    typedef type __attribute__((may_alias)) cell;                              \
    *(cell *)(void *)(to) = *(const cell *)(const void *)(from);               \
  } while (0)
#else
#define TRANSFER(to, from, type)                                               \
  do {                                                                         \
    size_t byte;                                                               \
    for (byte = 0; byte < sizeof(type); ++byte)                                \
      ((uint8_t *)(to))[byte] = ((const uint8_t *)(from))[byte];               \
  } while (0)
#endif
)";

/// {0} is the name, {1} the type, {2} the signed type and {3} its bits.
static StringRef getTemplate(StringRef helper) {
  static const StringMap<StringRef> templates = {
      {"load", R"({1} {0}(const uint8_t *place) {{
  {1} value;
  TRANSFER(&value, place, {1});
  return value;
})"},
      {"store", R"(void {0}(uint8_t *place, {1} value) {{
  TRANSFER(place, &value, {1});
})"},
      {"little_endian", R"({1} {0}(const uint8_t *bytes) {{
  return ({1})({4});
})"},
      {"min", "{1} {0}({1} a, {1} b) {{ return a < b ? a : b; }"},
      {"max", "{1} {0}({1} a, {1} b) {{ return a > b ? a : b; }"},
      {"signed_min", "{1} {0}({2} a, {2} b) {{ return ({1})(a < b ? a : b); }"},
      {"signed_max", "{1} {0}({2} a, {2} b) {{ return ({1})(a > b ? a : b); }"},
      {"magnitude", "{1} {0}({2} a) {{ return a < 0 ? 0 - ({1})a : ({1})a; }"},
      {"leading_zeros", R"({1} {0}({1} value) {{
  {1} zeros = 0;
{5}  return zeros + (value == 0);
})"},
      {"bits_of", R"(uint32_t {0}(float value) {{
  union {{ float real; uint32_t bits; } both;
  both.real = value;
  return both.bits;
})"},
      {"from_bits", R"(float {0}(uint32_t bits) {{
  union {{ float real; uint32_t bits; } both;
  both.bits = bits;
  return both.real;
})"},
      {"truncate", R"({1} {0}(float a) {{
  if (a >= 0)
    return a < 0x1p{3}f ? ({1})a : 0;
  return a >= -0x0.8p{3}f ? ({1})({2})a : 0;
})"},
      {"unordered", "int {0}(float a, float b) {{ return a != a || b != b; }"},
      {"apart", "int {0}(float a, float b) {{ return a < b || a > b; }"},
      {"minimum",
       "float {0}(float a, float b) {{ return a < b || a != a ? a : b; }"},
      {"maximum",
       "float {0}(float a, float b) {{ return a > b || a != a ? a : b; }"},
      {"min_number",
       "float {0}(float a, float b) {{ return a < b || b != b ? a : b; }"},
      {"max_number",
       "float {0}(float a, float b) {{ return a > b || b != b ? a : b; }"},
  };
  return templates.at(helper);
}

static std::string define(StringRef helper, StringRef name, StringRef type) {
  unsigned bits = 0;
  const bool isInteger = type.front() == 'u';
  std::string held = type == "ptr" ? "byte_pointer" : "float";
  if (isInteger && to_integer(type.drop_front(), bits))
    held = formatv("uint{0}_t", bits);
  SmallVector<std::string> bytes;
  for (unsigned bit = 0; bit < bits; bit += CHAR_BIT)
    bytes.push_back(
        formatv("({0})bytes[{1}] << {2}", held, bit / CHAR_BIT, bit));
  std::string halvings;
  for (unsigned step = bits / 2; step > 0; step /= 2)
    halvings += formatv("  if (value >> {0} == 0) {{\n    value <<= {1};\n"
                        "    zeros += {1};\n  }\n",
                        bits - step, step);
  const std::string text = getTemplate(helper).str();
  return formatv(/*Validate=*/false, text.c_str(), name, held,
                 StringRef(held).drop_front(), bits, join(bytes, " |\n    "),
                 halvings);
}

std::string Prelude::call(StringRef helper, StringRef type,
                          ArrayRef<std::string> arguments) {
  const std::string name = (helper + "_" + type).str();
  if (!definitions.contains(name))
    definitions[name] = define(helper, name, type);
  return name + "(" + join(arguments, ", ") + ")";
}

std::string Prelude::print() const {
  std::string text = opening.str();
  for (const auto &[name, definition] : definitions)
    text += "\nstatic inline " + definition + "\n";
  return text;
}

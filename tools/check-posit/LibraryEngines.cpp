//===- LibraryEngines.cpp - Calls the library directly --------------------===//

#include "tools/check-posit/Engine.h"

#include "posit/EntryPoints.h"
#include "posit/PackedFormat.h"
#include "posit/Quire.h"

#include "llvm/ADT/StringMap.h"

using namespace llvm;
using namespace pq;
using namespace pq::check;

using Kind = Operation::Kind;

namespace {
enum class Form : uint8_t { Scalar, Array };
using Caller = void (*)(Batch &, Column &, Form);
} // namespace

template <typename T>
static T *getData(Column &column) {
  return static_cast<T *>(column.at(0));
}

template <auto Scalar, auto Array, typename Result, typename Operand,
          size_t... Index>
static void callElementwise(Batch &batch, Column &results, Form form) {
  const posit_format format = packFormat(batch.operation.format);
  auto *out = getData<Result>(results);
  if (form == Form::Array)
    return Array(format, getData<Operand>(batch.operands[Index])..., out,
                 batch.count);
  for (size_t i = 0; i < batch.count; ++i)
    out[i] = Scalar(format, getData<Operand>(batch.operands[Index])[i]...);
}

template <auto Scalar, auto Array, typename Code>
static void callConvert(Batch &batch, Column &results, Form form) {
  const posit_format format = packFormat(batch.operation.format);
  const posit_format source = packFormat(batch.operation.operand.format);
  Column &codes = batch.operands[0];
  if (form == Form::Array)
    return Array(format, source, codes.at(0), getData<Code>(results),
                 batch.count);
  for (size_t i = 0; i < batch.count; ++i)
    results.set(i, Scalar(format, source, codes.get(i)));
}

template <auto Scalar, auto Array, auto Round, typename Code>
static void callDot(Batch &batch, Column &results, Form form) {
  const posit_format format = packFormat(batch.operation.format);
  for (size_t i = 0; i < batch.count; ++i) {
    std::array<SmallVector<Code>, 2> sides;
    for (auto [index, column] : enumerate(batch.operands))
      sides[index % 2].push_back(column.get(i));
    std::array<uint32_t, maxQuireWords> quire{};
    __posit_quire_clear(format, quire.data());
    if (form == Form::Array)
      Array(format, quire.data(), sides[0].data(), sides[1].data(),
            sides[0].size());
    else
      for (auto [a, b] : zip(sides[0], sides[1]))
        Scalar(format, quire.data(), a, b);
    results.set(i, Round(format, quire.data()));
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FORMS(op, S) __posit_##op##_##S, __posit_##op##_array_##S
#define UNARY(X, op, S, Result, Operand)                                       \
  {#op "_" #S, callElementwise<FORMS(op, S), Result, Operand, 0>},
#define BINARY(X, op, S, Result, Operand)                                      \
  {#op "_" #S, callElementwise<FORMS(op, S), Result, Operand, 0, 1>},
#define CALLERS(X, S, Code)                                                    \
  POSIT_ELEMENTWISE_OPS(UNARY, BINARY, X, S, Code){                            \
      "fma_" #S, callElementwise<FORMS(fma, S), Code, Code, 0, 1, 2>},         \
      {"convert_" #S, callConvert<FORMS(convert, S), Code>},                   \
      {"dot_" #S,                                                              \
       callDot<FORMS(quire_mul_add, S), __posit_quire_round_##S, Code>},
// NOLINTEND(bugprone-macro-parentheses)

static Caller findCaller(const Operation &operation) {
  static const StringMap<Caller> callers = {POSIT_STORAGE_TYPES(CALLERS, )};
  StringRef name = operation.name;
  if (operation.kind == Kind::Predicate)
    name = "compare";
  if (name.starts_with("from_posit"))
    name = "convert";
  return callers.lookup(
      (name + "_i" + Twine(operation.format.storageWidth())).str());
}

static bool holds(StringRef predicate, int8_t order) {
  return StringSwitch<bool>(predicate)
      .Case("eq", order == 0)
      .Case("ne", order != 0)
      .Case("lt", order == -1)
      .Case("le", order != 1)
      .Case("gt", order == 1)
      .Default(order != -1);
}

static bool call(Batch &batch, Column &results, Form form) {
  const Caller caller = findCaller(batch.operation);
  if (!caller)
    return false;
  caller(batch, results, form);
  if (batch.operation.kind == Kind::Predicate)
    for (size_t i = 0; i < batch.count; ++i)
      results.set(
          i, holds(batch.operation.name, static_cast<int8_t>(results.get(i)))
                 ? 1
                 : 0);
  return true;
}

static bool lookUp(Batch &batch, Column &results) {
  const Operation &operation = batch.operation;
  if (operation.format.width > 8 ||
      (operation.name != "add" && operation.name != "mul"))
    return false;
  auto table = std::make_unique<posit8_table>();
  posit8_fill_table(table.get(), packFormat(operation.format),
                    operation.name == "add" ? posit_add : posit_mul);
  posit8_lookup_array(table.get(), getData<uint8_t>(batch.operands[0]),
                      getData<uint8_t>(batch.operands[1]),
                      getData<uint8_t>(results), batch.count);
  return true;
}

std::vector<Engine> check::getLibraryEngines() {
  return {
      {"library, scalar",
       [](Batch &batch, Column &out) {
         return call(batch, out, Form::Scalar);
       }},
      {"library, array",
       [](Batch &batch, Column &out) { return call(batch, out, Form::Array); }},
      {"library, table", lookUp}};
}

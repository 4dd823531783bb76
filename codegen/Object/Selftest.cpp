//===- Selftest.cpp - Checks a stored sample on the device ----------------===//

#include "codegen/Object/Selftest.h"
#include "codegen/Object/Definitions.h"

#include "llvm/IR/Module.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

/// Below this, a table and a copy of the first kernel cost more than they save.
static constexpr int64_t leastCodedElements = 1024;

/// Values at even steps through the distinct ones, so all of a picture's.
static ByteCoding choosePalette(ArrayRef<float> values) {
  std::vector<float> distinct = values;
  sort(distinct);
  distinct.erase(unique(distinct), distinct.end());
  ByteCoding::Table table{};
  for (auto [index, entry] : enumerate(table))
    entry = distinct[index * (distinct.size() - 1) / (table.size() - 1)];
  return {{table}};
}

StoredInput codegen::storeInput(const TensorSpec &input, ArrayRef<char> bytes,
                                const std::optional<ByteCoding> &preferred) {
  if (input.type != DataType::Float32 ||
      (!preferred && input.getNumElements() < leastCodedElements))
    return {bytes};
  std::vector<float> values(input.getNumElements());
  copy(bytes, reinterpret_cast<char *>(values.data()));
  if (!all_of(values, [](float value) { return std::isfinite(value); }))
    return {bytes};
  StoredInput stored{{}, preferred ? *preferred : choosePalette(values)};
  for (auto [element, value] : enumerate(values)) {
    const ByteCoding::Table &table = stored.coding->getTable(element);
    const auto *nearest = std::ranges::min_element(
        table, {}, [value](float entry) { return std::abs(entry - value); });
    stored.bytes.push_back(static_cast<char>(nearest - table.begin()));
  }
  return stored;
}

std::vector<char> codegen::decode(const StoredInput &input) {
  if (!input.coding)
    return input.bytes;
  std::vector<char> bytes;
  for (auto [element, code] : enumerate(input.bytes))
    append_range(
        bytes, bit_cast<std::array<char, sizeof(float)>>(input.coding->getTable(
                   element)[static_cast<uint8_t>(code)]));
  return bytes;
}

Error codegen::setSelftestChecksum(CompiledModel &model, Checksum expected) {
  model.selftestChecksum = expected;
  auto file = object::ObjectFile::createObjectFile({model.object, "object"});
  if (!file)
    return file.takeError();
  for (const Definition &definition : listDefinitions(**file)) {
    if (definition.name != expectedChecksumName)
      continue;
    const size_t place = definition.bytes.data() - model.object.data();
    support::endian::write32le(&model.object[place], expected.get());
    return Error::success();
  }
  return createStringError("the library has no selftest");
}

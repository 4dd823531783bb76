//===- Extras.cpp - Entry points that a user may add ----------------------===//

#include "codegen/Program/Extras.h"
#include "codegen/IR/ProgramOps.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/Signature.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

namespace {
class RequestWriter : public ImplicitLocOpBuilder {
public:
  explicit RequestWriter(ModuleOp module)
      : ImplicitLocOpBuilder(module.getLoc(), module.getBody(), module.end()),
        module(module) {}

  Attribute describe(const std::optional<RawCoding> &coding);
  Attribute describe(const std::optional<ByteCoding> &coding);
  /// Tensors after those of `codings` keep their types.
  void request(StringRef suffix, SmallVector<Attribute> codings,
               ArrayAttr samples = {});

private:
  ModuleOp module;
  std::vector<std::pair<ByteCoding, Attribute>> known;
};
} // namespace

Attribute RequestWriter::describe(const std::optional<RawCoding> &coding) {
  if (!coding)
    return getUnitAttr();
  return getAttr<program::RawAttr>(getType<posit::PositType>(coding->format),
                                   getF32FloatAttr(coding->scale));
}

/// A table needs no arithmetic, and so gives every target the same floats.
Attribute RequestWriter::describe(const std::optional<ByteCoding> &coding) {
  if (!coding)
    return getUnitAttr();
  for (const auto &[other, attribute] : known)
    if (other == *coding)
      return attribute;
  ArrayRef<ByteCoding::Table> tables = coding->tables;
  FlatSymbolRefAttr table =
      program::addGlobal(module, "byte_values",
                         {reinterpret_cast<const char *>(tables.data()),
                          tables.size() * sizeof(ByteCoding::Table)},
                         sizeof(float));
  return known
      .emplace_back(*coding, getAttr<program::BytesAttr>(table, tables.size(),
                                                         coding->channelStride))
      .second;
}

void RequestWriter::request(StringRef suffix, SmallVector<Attribute> codings,
                            ArrayAttr samples) {
  func::FuncOp network = nn::getNetwork(module);
  codings.resize(network.getNumArguments() + network.getNumResults(),
                 getUnitAttr());
  program::EntryOp::create(*this, suffix, getArrayAttr(codings), samples);
}

void codegen::requestEntries(ModuleOp module, Extras &extras) {
  module.getContext()->loadDialect<program::ProgramDialect>();
  func::FuncOp network = nn::getNetwork(module);
  for (OpOperand &output : network.front().getTerminator()->getOpOperands()) {
    size_t place = network.getNumArguments() + output.getOperandNumber();
    if (place < extras.raw.size() && extras.raw[place] &&
        extras.raw[place]->isOptional && program::isReadAgain(output.get()))
      extras.raw[place].reset();
  }

  RequestWriter writer(module);
  auto describe = [&](const auto &coding) { return writer.describe(coding); };
  if (!extras.raw.empty())
    writer.request("invoke_raw", llvm::map_to_vector(extras.raw, describe));
  if (!extras.bytes.empty())
    writer.request("invoke_uint8", llvm::map_to_vector(extras.bytes, describe));
  if (!extras.selftest)
    return;
  SmallVector<Attribute> codings;
  SmallVector<Attribute> samples;
  for (auto [input, type] :
       llvm::zip(*extras.selftest, network.getArgumentTypes())) {
    codings.push_back(describe(input.coding));
    samples.push_back(program::addGlobal(
        module, "selftest_input", input.bytes,
        input.coding ? 1 : nn::getElementBytes(getElementTypeOrSelf(type))));
  }
  writer.request("selftest", codings, writer.getArrayAttr(samples));
}

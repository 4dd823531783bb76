//===- KernelMemory.cpp - The memory that a kernel function is handed -----===//

#include "codegen/Elements/KernelMemory.h"
#include "codegen/Loops/Conversions.h"
#include "codegen/Loops/Prefetch.h"
#include "codegen/Loops/WorkPartition.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/Posit/IR/PositOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"

#include <bit>
#include <numeric>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using Kind = KernelArgument::Kind;

/// A larger float constant is placed apart, where kernels can share it.
static constexpr int64_t maxTableSize = 4096;

Type codegen::getStorageType(Value tensor) {
  if (auto posit = posit::getPositElementType(tensor.getType()))
    return posit.getStorageType();
  return nn::getTensorType(tensor).getElementType();
}

int64_t codegen::getPackedWidth(Value tensor) {
  if (auto posit = posit::getPositElementType(tensor.getType()))
    return posit.getWidth();
  return CHAR_BIT * nn::getElementBytes(getStorageType(tensor));
}

static void packInOrder(const nn::ConstantData &data, int64_t width,
                        MutableArrayRef<char> out) {
  BitWriter writer(out, width);
  for (int64_t index : llvm::seq(data.size()))
    writer.write(data.getInteger(index));
}

KernelMemory::KernelMemory(Emitter &emitter, Block &entry, nn::KernelOp kernel,
                           ConstantPool &constants, WorkPartition *partition)
    : emitter(emitter), entry(entry), kernel(kernel), constants(constants),
      partition(partition),
      resultPointer(entry.addArgument(emitter.getType<LLVM::LLVMPointerType>(),
                                      emitter.getLoc())) {
  emitter.setSizes([this] {
    if (!sizesPointer)
      sizesPointer = addParameter({Kind::Sizes});
    return sizesPointer;
  });
  if (program::PatchAttr rows = program::getPatch(kernel))
    beginPatch(rows);
}

/// Moves the rows that are still needed to the front. Pointers to partial
/// tensors are then set back, so that offsets count as in the whole.
void KernelMemory::beginPatch(program::PatchAttr rows) {
  const Buffer record{addParameter({Kind::Patch}), emitter.getI16Type()};
  auto read = [&](int64_t column, int64_t most) {
    return emitter.getVariable(
        emitter.load(record, column).to(emitter.getOffsetType()), most + 1);
  };
  int64_t column = program::PatchFirstHeldRow;
  auto setBack = [&](Value pointer, Value tensor) {
    const Index first = read(column, nn::getShape(tensor)[1]);
    return emitter
        .advance({pointer, emitter.getI8Type()},
                 first * -program::getRowBytes(tensor))
        .pointer;
  };
  patch = {
      read(program::PatchFirstRow, nn::getShape(kernel)[1] - rows.getRows()),
      rows.getRows()};
  if (program::isPartial(kernel)) {
    const int64_t bytes = program::getRowBytes(kernel);
    const int64_t unit = std::gcd(bytes, int64_t{sizeof(int32_t)});
    const Buffer words{resultPointer, emitter.getIntegerType(unit * CHAR_BIT)};
    const Index from =
        read(program::PatchDroppedRows, nn::getShape(kernel)[1]) *
        (bytes / unit);
    emitter.loop(read(program::PatchKeptRows, rows.getHeld()) * (bytes / unit),
                 [&](const Index &word) {
                   emitter.store(emitter.load(words, from + word), words, word);
                 });
    carry = emitter.advance({resultPointer, emitter.getI8Type()},
                            program::locateCarry(kernel, rows.getHeld()));
    resultPointer = setBack(resultPointer, kernel);
  }
  for (auto [number, operand] : llvm::enumerate(kernel.getInputs()))
    if (program::getPatch(operand.getDefiningOp())) {
      ++column;
      tensorPointers[operand] = setBack(
          addParameter({Kind::Operand, static_cast<int64_t>(number)}), operand);
    }
}

Lanes KernelMemory::computeOnce(Type type, function_ref<Lanes()> compute) {
  if (!carry.pointer)
    return compute();
  const Buffer word{carry.pointer, type};
  emitter.ifWithin(patch->firstRow, 1,
                   [&] { emitter.store(compute(), word, 0); });
  return emitter.load(word, 0);
}

bool KernelMemory::isAllOrNoNaR(Value tensor) const {
  auto argument = dyn_cast<BlockArgument>(tensor);
  Operation *source =
      argument && argument.getOwner()->getParentOp() == kernel
          ? kernel->getOperand(argument.getArgNumber()).getDefiningOp()
          : nullptr;
  return source && source->hasAttr(program::allOrNoNaRAttrName);
}

void KernelMemory::noteAllOrNoNaR(Value tensor) {
  // With vectors, the search costs next to nothing.
  if (tensor == kernel.getStoredValue() && !kernel.appends() &&
      !emitter.getTarget().hasOs &&
      !kernel->hasAttr(program::productOnlyIfAttrName))
    kernel->setAttr(program::allOrNoNaRAttrName, emitter.getUnitAttr());
}

Value KernelMemory::addParameter(KernelArgument argument) {
  arguments.push_back(argument);
  return entry.addArgument(emitter.getType<LLVM::LLVMPointerType>(),
                           emitter.getLoc());
}

Buffer KernelMemory::getResult() {
  program::EncodeOp encode = program::findEncode(kernel);
  Value stored = kernel.getStoredValue();
  Buffer result{resultPointer, getStorageType(kernel),
                encode ? encode.getCoding() : Attribute()};
  if (kernel.appends())
    result = emitter.advance(
        result, emitter.getLength(multiplyAll(nn::getExtents(kernel)) -
                                  multiplyAll(nn::getExtents(stored))));
  result.extents = nn::findExtents(stored.getType());
  return result;
}

/// A head's part of each token lies too far from the next for the hardware.
static void prefetchLaterToken(Emitter &emitter, Value pointer, Value cache,
                               const Index &offset) {
  const int64_t distance = 2 * emitter.getIsa().prefetchBytes;
  if (distance == 0 || offset.getLaneStride() != 1 || offset.getLanes() == 1)
    return;
  const int64_t bytes = nn::getElementBytes(getStorageType(cache));
  const int64_t token =
      bytes * llvm::product_of(nn::getShape(cache).drop_front());
  const Index first =
      (offset - emitter.getLaneNumber(offset.getLanes())) * bytes +
      (llvm::divideCeilSigned(distance, token) * token);
  for (int64_t line = 0; line < offset.getLanes() * bytes;
       line += cacheLineBytes)
    prefetch(emitter, pointer, first + line, CacheLevel::First);
}

Lanes KernelMemory::loadOperand(Value operand, const Index &offset) {
  Value &pointer = tensorPointers[operand];
  if (!pointer)
    pointer = addParameter(
        {Kind::Operand, llvm::find(kernel.getInputs(), operand).getIndex()});
  if (auto source = operand.getDefiningOp<nn::KernelOp>();
      source && source.appends())
    prefetchLaterToken(emitter, pointer, operand, offset);
  auto decode = operand.getDefiningOp<program::DecodeOp>();
  const nn::ExtentsAttr extents = nn::findExtents(operand.getType());
  if (!decode)
    return emitter.load({pointer, getStorageType(operand), {}, extents},
                        offset);
  Attribute coding = decode.getCoding();
  return decodeInput(
      emitter, coding,
      emitter.load({pointer, getCodeStorage(coding), {}, extents}, offset),
      offset);
}

WorkPartition *KernelMemory::getPartition(Value tensor) {
  if (!partition || tensor != kernel.getStoredValue())
    return nullptr;
  partition->beginResult();
  return partition;
}

static program::PanelsAttr findPanels(nn::KernelOp kernel, Value constant) {
  auto argument = dyn_cast<BlockArgument>(constant);
  return argument
             ? kernel.getOperand(argument.getArgNumber())
                   .getDefiningOp()
                   ->getAttrOfType<program::PanelsAttr>(program::panelsAttrName)
             : nullptr;
}

static Index locateInPanels(Emitter &emitter, program::PanelsAttr panels,
                            Value matrix, const Index &offset) {
  ArrayRef<int64_t> shape = nn::getShape(matrix);
  const Indices at = emitter.delinearize(offset, shape);
  const int64_t depth = panels.getDepth();
  const Index first =
      emitter.floorDiv(at[0], panels.getColumns()) * panels.getColumns();
  const Index width =
      emitter.clamp(Index(shape[0]) - first, 0, panels.getColumns());
  const Index step = emitter.floorDiv(at[1], depth);
  return first * shape[1] +
         (emitter.multiply(step, width) + at[0] - first - step) * depth + at[1];
}

Lanes KernelMemory::load(Value tensor, const Index &offset) {
  if (isHeld(tensor))
    return emitter.load(held.at(tensor), offset);
  Type type = getStorageType(tensor);
  std::optional<nn::ConstantData> data = nn::ConstantData::of(tensor);
  if (!data)
    return loadOperand(
        kernel.getOperand(cast<BlockArgument>(tensor).getArgNumber()), offset);
  if (data->isSplat())
    return emitter.wrap(arith::ConstantOp::create(
        emitter, data->getAttr().getSplatValue<TypedAttr>()));
  if (type.isF32() && data->size() <= maxTableSize)
    return loadTable(tensor.getAsOpaquePointer(), offset, [&] {
      std::vector<float> values(data->size());
      std::memcpy(values.data(), data->getAddress(0),
                  values.size() * sizeof(float));
      return values;
    });

  if (program::PanelsAttr panels = findPanels(kernel, tensor))
    return loadPacked(emitter, getWeights(tensor, panels.getConstant()),
                      locateInPanels(emitter, panels, tensor, offset));

  const int64_t width = getPackedWidth(tensor);
  FlatSymbolRefAttr constant =
      width == CHAR_BIT * nn::getElementBytes(type)
          ? constants.addBorrowed(data->getAttr())
          : constants.addPacked(
                {data->getAddress(0), {width}},
                llvm::divideCeilSigned(data->size() * width, CHAR_BIT),
                [&](MutableArrayRef<char> out) {
                  packInOrder(*data, width, out);
                });
  return loadPacked(emitter, getWeights(tensor, constant), offset);
}

KernelMemory::Table KernelMemory::addTable(ArrayRef<float> values) {
  bool isShort = values.size() > 1 && llvm::all_of(values, nn::isShortScale);
  tableBytes.resize(llvm::alignTo(tableBytes.size(), sizeof(float)));
  Table table{std::ssize(tableBytes),
              isShort ? Type(emitter.getI16Type()) : emitter.getF32Type()};
  for (float value : values) {
    auto bytes = std::bit_cast<std::array<char, sizeof(float)>>(value);
    llvm::append_range(tableBytes, llvm::drop_begin(bytes, isShort ? 2 : 0));
  }
  return table;
}

Lanes KernelMemory::loadEntry(const Table &table, const Index &offset) {
  if (!tablePointer)
    tablePointer = cast<BlockArgument>(addParameter({Kind::Constant}));
  Buffer start =
      emitter.advance({tablePointer, emitter.getI8Type()}, table.offset);
  return emitter.load({start.pointer, table.elementType}, offset);
}

Lanes KernelMemory::loadIntegers(const void *key, const Index &offset,
                                 ArrayRef<int32_t> values) {
  if (!tables.contains(key)) {
    int bits = CHAR_BIT;
    while (!llvm::all_of(
        values, [&](int32_t value) { return llvm::isIntN(bits, value); }))
      bits *= 2;
    tableBytes.resize(llvm::alignTo(tableBytes.size(), sizeof(int32_t)));
    tables[key] = {std::ssize(tableBytes), emitter.getIntegerType(bits)};
    for (int32_t value : values)
      for (int bit = 0; bit < bits; bit += CHAR_BIT)
        tableBytes.push_back(static_cast<char>(value >> bit));
  }
  return loadEntry(tables.at(key), offset).to(emitter.getI32Type());
}

Lanes KernelMemory::loadTable(const void *key, const Index &offset,
                              function_ref<std::vector<float>()> compute) {
  if (!tables.contains(key))
    tables[key] = addTable(compute());
  Lanes loaded = loadEntry(tables.at(key), offset);
  if (loaded.isFloat())
    return loaded;
  return (loaded.to(emitter.getI32Type()) << nn::droppedScaleBits)
      .bitcast(emitter.getF32Type());
}

Buffer KernelMemory::getSharedTable(const std::vector<char> &bytes) {
  const FlatSymbolRefAttr constant = constants.addTable(bytes);
  Value &pointer = weightPointers[constant];
  if (!pointer)
    pointer = addParameter({Kind::Constant, 0, constant});
  return {pointer, emitter.getI8Type()};
}

PackedBuffer KernelMemory::getWeights(Value tensor,
                                      FlatSymbolRefAttr constant) {
  Value &pointer = weightPointers[constant];
  if (!pointer)
    pointer = addParameter({Kind::Constant, 0, constant});
  return {{pointer, getStorageType(tensor)}, getPackedWidth(tensor)};
}

Buffer KernelMemory::allocateScratch(Type elementType, int64_t count) {
  if (!scratchPointer)
    scratchPointer = cast<BlockArgument>(addParameter({Kind::Scratch}));
  int64_t &used = getArgument(scratchPointer).number;
  const int64_t slack = getSlackBytes(emitter.getIsa());
  Buffer start = emitter.advance({scratchPointer, emitter.getI8Type()}, used);
  used += static_cast<int64_t>(
      llvm::alignTo((count * nn::getElementBytes(elementType)) + slack, slack));
  return {start.pointer, elementType};
}

static bool keepsPositions(OpOperand &use) {
  Operation *user = use.getOwner();
  bool isElementwise = isa<nn::MapOp, nn::ReshapeOp>(user) ||
                       (isa<posit::QuantizeOp, posit::DequantizeOp>(user) &&
                        use.getOperandNumber() == 0);
  return isElementwise && nn::haveSamePositions(user->getResult(0), use.get());
}

/// Whether each element of `operand` is read only for the element of the result
/// that would take its place. The kernel must also store each element once.
static bool isReadInStep(nn::KernelOp kernel, Value operand) {
  if (!nn::haveSamePositions(operand, kernel) ||
      nn::getTensorBytes(nn::getTensorType(operand)) !=
          nn::getTensorBytes(kernel.getType()))
    return false;
  Block *body = kernel.getBody();
  llvm::SetVector<Value> followers;
  for (auto [outer, inner] :
       llvm::zip(kernel->getOperands(), body->getArguments()))
    if (outer == operand)
      followers.insert(inner);
  for (size_t next = 0; next < followers.size(); ++next)
    for (OpOperand &use : followers[next].getUses()) {
      if (use.getOwner() == body->getTerminator())
        continue;
      if (!keepsPositions(use))
        return false;
      followers.insert(use.getOwner()->getResult(0));
    }
  return true;
}

bool KernelMemory::storesEachElementOnce() {
  return llvm::all_of(*kernel.getBody(), [&](Operation &op) {
    return !nn::isContraction(&op) || singlePasses.contains(&op);
  });
}

SmallVector<KernelArgument> KernelMemory::finish() {
  if (storesEachElementOnce() && !patch)
    for (KernelArgument &argument : arguments)
      argument.mayHoldResult =
          argument.kind == Kind::Operand &&
          isReadInStep(kernel, kernel.getOperand(argument.number));
  if (tablePointer)
    getArgument(tablePointer).constant = constants.addTable(tableBytes);
  return arguments;
}

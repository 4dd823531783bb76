//===- LookupDecoders.cpp - Decodes narrow posits with tables -------------===//

#include "codegen/Elements/LookupDecoders.h"
#include "codegen/Reals/Bits.h"
#include "dialect/Posit/IR/Counts.h"
#include "posit/Convert.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/FormatVariadic.h"

#include <bit>
#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// A table of two shuffles holds every code of this width, or every magnitude
/// of the next. A larger one would not stay in registers.
static constexpr unsigned indexBits = 5;
static constexpr int halfFloatBits = 16;
static constexpr int lookupEntries = 16;

static int countMinpos(double value, PositFormat format) {
  return std::isnan(value)
             ? 0
             : static_cast<int>(std::ldexp(value, format.maxExponent()));
}

static int getUpperHalf(double value) {
  return std::bit_cast<int32_t>(static_cast<float>(value)) >> halfFloatBits;
}

static Lanes widenHalves(ImplicitLocOpBuilder &b, Lanes halves) {
  return (halves.to(b.getI32Type()) << halfFloatBits).bitcast(b.getF32Type());
}

/// A constant of the type of `bytes`.
static Value fillRegister(ImplicitLocOpBuilder &b, Lanes bytes,
                          function_ref<int(int)> getLane) {
  SmallVector<int8_t> lanes;
  for (int lane = 0; lane < bytes.size(); ++lane)
    lanes.push_back(static_cast<int8_t>(getLane(lane)));
  return arith::ConstantOp::create(
      b, DenseElementsAttr::get(cast<VectorType>(bytes.getType()),
                                ArrayRef(lanes)));
}

static Lanes callLookup(ImplicitLocOpBuilder &b, StringRef intrinsic,
                        ArrayRef<Value> operands) {
  return {b, LLVM::CallIntrinsicOp::create(b, operands.front().getType(),
                                           b.getStringAttr(intrinsic),
                                           ValueRange(operands))
                 .getResult(0)};
}

Lanes codegen::lookUpBytes(ImplicitLocOpBuilder &b, const VectorIsa &isa,
                           Lanes indices, function_ref<int(int)> getEntry) {
  Value entries = fillRegister(
      b, indices, [&](int lane) { return getEntry(lane % lookupEntries); });
  if (!isa.looksUpHalves)
    return callLookup(b, isa.byteLookup, {entries, indices});
  constexpr int half = lookupEntries / 2;
  Lanes front = Lanes(b, entries).slice(0, half);
  Lanes back = Lanes(b, entries).slice(half, half);
  SmallVector<Lanes> halves;
  for (int first : {0, half})
    halves.push_back(callLookup(b, isa.byteLookup,
                                {front, back, indices.slice(first, half)}));
  return concatenate(b, halves);
}

Lanes codegen::lookUpWideBytes(ImplicitLocOpBuilder &b, const VectorIsa &isa,
                               Lanes indices, function_ref<int(int)> getEntry) {
  Value front = fillRegister(b, indices, getEntry);
  Value back = fillRegister(b, indices, [&](int lane) {
    return getEntry(lane + static_cast<int>(isa.registerBytes));
  });
  return callLookup(b, isa.wideByteLookup, {front, indices, back});
}

static Lanes joinBytes(ImplicitLocOpBuilder &b, Lanes low, Lanes high) {
  Lanes bytes(b, vector::InterleaveOp::create(b, low, high));
  return reinterpret(b, bytes, b.getI16Type());
}

/// Looks up one byte of each entry. The second 16 entries are held as their
/// difference from the first, which lower indices do not see.
static Lanes lookUpPlane(ImplicitLocOpBuilder &b, const VectorIsa &isa,
                         Lanes indices, ArrayRef<int> table, int shift) {
  auto getByte = [&](int entry) {
    return table[entry % table.size()] >> shift;
  };
  Lanes bytes = lookUpBytes(b, isa, indices & (lookupEntries - 1), getByte);
  if (table.size() <= lookupEntries)
    return bytes;
  return bytes + lookUpBytes(b, isa, indices - lookupEntries, [&](int entry) {
           return getByte(lookupEntries + entry) - getByte(entry);
         });
}

/// Gives each index the int16 that `getEntry` makes of that code's value.
/// Past `indexBits`, the table has no negative codes.
static Lanes tabulate(ImplicitLocOpBuilder &b, const VectorIsa &isa,
                      Lanes indices, PositFormat format,
                      function_ref<int(double)> getEntry) {
  SmallVector<int> table;
  for (unsigned code = 0; code < 1U << std::min(format.width, indexBits);
       ++code)
    table.push_back(getEntry(positToDouble(format, code)));
  Lanes full = (indices.to(b.getI8Type()) & (std::ssize(table) - 1))
                   .slice(0, isa.registerBytes);
  Lanes low = lookUpPlane(b, isa, full, table, 0);
  if (llvm::all_of(table, llvm::isInt<CHAR_BIT>))
    return low.slice(0, indices.size()).to(b.getI16Type());
  Lanes high = lookUpPlane(b, isa, full, table, CHAR_BIT);
  return joinBytes(b, low, high).slice(0, indices.size());
}

/// Negates the counts of negative codes.
static Lanes applySigns(Lanes counts, Lanes codes) {
  Lanes negated = counts.like(0) - counts;
  return counts.unless(codes.to(counts.getElementType()) < 0, negated);
}

/// posit<8,0> as int16, a register of bytes at a time. Below the 16 largest
/// codes the count fits a byte and is a line that bends at 1 and at 2. The rest
/// are looked up.
static Lanes countPosit8(ImplicitLocOpBuilder &b, const VectorIsa &isa,
                         Lanes codes) {
  constexpr PositFormat format{8, 0};
  constexpr int codeOfOne = 64;
  constexpr int codeOfTwo = 96;
  constexpr int firstLookedUp = 128 - lookupEntries;
  auto countOf = [&](int entry) {
    return static_cast<int>(codeOfOne *
                            positToDouble(format, firstLookedUp + entry));
  };
  auto lineAt = [&](int entry) {
    int code = firstLookedUp + entry;
    return code + (code - codeOfOne) + (6 * (code - codeOfTwo));
  };

  Lanes magnitude = codes.abs() & INT8_MAX;
  auto excessOver = [&](int code) {
    return Lanes(b, LLVM::USubSat::create(b, magnitude, magnitude.like(code)));
  };
  Lanes line = magnitude + excessOver(codeOfOne);
  Lanes twice = excessOver(codeOfTwo) << 1;
  line = line + twice;
  line = line + (twice << 1);
  Lanes entry = magnitude - firstLookedUp;
  Lanes low = line + lookUpBytes(b, isa, entry,
                                 [&](int i) { return countOf(i) - lineAt(i); });
  Lanes high =
      lookUpBytes(b, isa, entry, [&](int i) { return countOf(i) >> 8; });

  return applySigns(joinBytes(b, low, high), codes);
}

static std::optional<Lanes> lookUpCounts(ImplicitLocOpBuilder &b,
                                         const VectorIsa &isa, Lanes codes,
                                         PositFormat format) {
  if (format.width <= indexBits + 1 && posit::countsFitInt16(format)) {
    auto count = [&](double value) { return countMinpos(value, format); };
    if (format.width <= indexBits)
      return tabulate(b, isa, codes, format, count);
    Lanes bytes = codes.to(b.getI8Type());
    return applySigns(tabulate(b, isa, bytes.abs(), format, count), bytes);
  }
  if (format.width > CHAR_BIT || format.es != 0 ||
      codes.size() <= isa.getFloatLanes())
    return std::nullopt;
  // Zeros after a code leave its value alone, and each halves minpos.
  int zeros = CHAR_BIT - static_cast<int>(format.width);
  Lanes widened = codes.to(b.getI8Type()).slice(0, isa.registerBytes) << zeros;
  Lanes counts = countPosit8(b, isa, widened).slice(0, codes.size());
  return Lanes(b, arith::ShRSIOp::create(b, counts, counts.like(zeros)));
}

/// So narrow a posit is exact in the upper half of an f32.
static std::optional<Lanes> lookUpFloats(ImplicitLocOpBuilder &b,
                                         const VectorIsa &isa, Lanes codes,
                                         PositFormat format) {
  if (format.width > indexBits)
    return std::nullopt;
  return widenHalves(b, tabulate(b, isa, codes, format, getUpperHalf));
}

/// Looks up the low byte of what `getEntry` makes of each code's value. Two
/// registers hold every code of 7 bits, or every magnitude of 8 with NaR in
/// place of 0.
static Lanes lookUpWide(ImplicitLocOpBuilder &b, const VectorIsa &isa,
                        Lanes bytes, PositFormat format,
                        function_ref<int(double)> getEntry) {
  bool isMagnitude = format.width == CHAR_BIT;
  return lookUpWideBytes(
      b, isa, isMagnitude ? bytes.abs() : bytes, [&](int index) {
        uint64_t code = index & llvm::maxUIntN(format.width);
        return getEntry(isMagnitude && code == 0 ? NAN
                                                 : positToDouble(format, code));
      });
}

static Lanes lookUpWideCounts(ImplicitLocOpBuilder &b, const VectorIsa &isa,
                              Lanes codes, PositFormat format) {
  Lanes bytes = codes.to(b.getI8Type()).slice(0, isa.registerBytes);
  auto lookUp = [&](int shift) {
    return lookUpWide(b, isa, bytes, format, [&](double value) {
      return countMinpos(value, format) >> shift;
    });
  };
  Lanes low = lookUp(0);
  if (2 * format.maxExponent() < CHAR_BIT - 1)
    return low.slice(0, codes.size()).to(b.getI16Type());
  Lanes counts = joinBytes(b, low, lookUp(CHAR_BIT)).slice(0, codes.size());
  return format.width == CHAR_BIT ? applySigns(counts, codes) : counts;
}

static Lanes lookUpWideFloats(ImplicitLocOpBuilder &b, const VectorIsa &isa,
                              Lanes codes, PositFormat format) {
  Lanes bytes = codes.to(b.getI8Type()).slice(0, isa.registerBytes);
  auto lookUp = [&](int shift) {
    Lanes found = lookUpWide(b, isa, bytes, format, [&](double value) {
      return getUpperHalf(value) >> shift;
    });
    return format.width == CHAR_BIT ? found.unless(bytes.equals(0), 0) : found;
  };
  Lanes low = lookUp(0);
  Lanes high = lookUp(CHAR_BIT);
  if (format.width == CHAR_BIT)
    high = high | (bytes & INT8_MIN);

  // One shuffle puts both bytes in the upper half, and a mask clears the rest.
  SmallVector<int64_t> mask;
  for (int64_t lane = 0; lane < codes.size(); ++lane)
    mask.append({lane, lane, lane, lane + isa.registerBytes});
  Lanes words = reinterpret(
      b, {b, vector::ShuffleOp::create(b, low, high, mask)}, b.getI32Type());
  return (words & -(1 << halfFloatBits)).bitcast(b.getF32Type());
}

/// `codes` fill no more than a register, as bytes.
static std::optional<Lanes> lookUpRegister(ImplicitLocOpBuilder &b,
                                           const VectorIsa &isa, Lanes codes,
                                           PositFormat format,
                                           Type elementType) {
  bool isWide = !isa.wideByteLookup.empty() && format.width <= CHAR_BIT;
  if (elementType.isF32())
    return isWide ? lookUpWideFloats(b, isa, codes, format)
                  : lookUpFloats(b, isa, codes, format);
  if (!elementType.isInteger(16))
    return std::nullopt;
  return isWide && posit::countsFitInt16(format)
             ? lookUpWideCounts(b, isa, codes, format)
             : lookUpCounts(b, isa, codes, format);
}

/// The address of a constant with an int16 for each code, read as unsigned.
static Value getTable(ImplicitLocOpBuilder &b, StringRef kind,
                      PositFormat format, function_ref<int(double)> getEntry) {
  auto module =
      b.getInsertionBlock()->getParentOp()->getParentOfType<ModuleOp>();
  std::string name =
      llvm::formatv("{0}.p{1}e{2}", kind, format.width, format.es);
  auto table = module.lookupSymbol<LLVM::GlobalOp>(name);
  if (!table) {
    unsigned size = 1U << format.width;
    SmallVector<int16_t> entries;
    for (unsigned code = 0; code < size; ++code)
      entries.push_back(
          static_cast<int16_t>(getEntry(positToDouble(format, code))));
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(module.getBody());
    table = LLVM::GlobalOp::create(
        b, LLVM::LLVMArrayType::get(b.getI16Type(), size), /*isConstant=*/true,
        LLVM::Linkage::Private, name,
        DenseElementsAttr::get(RankedTensorType::get(size, b.getI16Type()),
                               ArrayRef(entries)),
        sizeof(int16_t));
  }
  return LLVM::AddressOfOp::create(b, table);
}

static Lanes loadEntries(ImplicitLocOpBuilder &b, Value table, Lanes codes) {
  Type entry = b.getI16Type();
  auto type = dyn_cast<VectorType>(codes.getType());
  Lanes index = extendUnsigned(b, codes, b.getI32Type());
  Value address =
      LLVM::GEPOp::create(b, withElementType(index.getType(), table.getType()),
                          entry, table, Value(index));
  if (!type)
    return {b, LLVM::LoadOp::create(b, entry, address, sizeof(int16_t))};
  Value all = arith::ConstantOp::create(
      b, DenseElementsAttr::get(type.clone(b.getI1Type()), true));
  return {b, LLVM::masked_gather::create(b, type.clone(entry), address, all,
                                         ValueRange(), sizeof(int16_t))};
}

/// Every posit of up to 8 bits is exact in the upper half of an f32.
static std::optional<Lanes> loadFromTable(ImplicitLocOpBuilder &b, Lanes codes,
                                          PositFormat format,
                                          Type elementType) {
  if (elementType.isF32() && format.width <= CHAR_BIT)
    return widenHalves(
        b, loadEntries(b, getTable(b, "floats", format, getUpperHalf), codes));
  if (!elementType.isInteger() || !posit::countsFitInt16(format))
    return std::nullopt;
  Value table = getTable(b, "counts", format, [&](double value) {
    return countMinpos(value, format);
  });
  return loadEntries(b, table, codes).to(elementType);
}

/// LLVM takes a gather apart into scalars if its result passes one register, or
/// one group of them.
static std::optional<Lanes> loadByRegisters(ImplicitLocOpBuilder &b,
                                            const VectorIsa &isa, Lanes codes,
                                            PositFormat format,
                                            Type elementType) {
  int64_t lanes = isa.getGroupLanes() * (elementType.isInteger(16) ? 2 : 1);
  if (codes.size() <= lanes || !llvm::isPowerOf2_64(codes.size()))
    return loadFromTable(b, codes, format, elementType);
  SmallVector<Lanes> parts;
  for (int64_t first = 0; first < codes.size(); first += lanes) {
    std::optional<Lanes> part =
        loadFromTable(b, codes.slice(first, lanes), format, elementType);
    if (!part)
      return std::nullopt;
    parts.push_back(*part);
  }
  return concatenate(b, parts);
}

/// Reads the codes in two's complement. From 1 on, the regime's run is the
/// exponent, and the two bits that end it are the inverse of the sign and the
/// hidden bit. Below 1 a code is its own count, and NaR comes out as 0.
static Lanes countByRegime(ImplicitLocOpBuilder &b, Lanes codes,
                           PositFormat format) {
  constexpr int bits = 16;
  constexpr int64_t lanes = 8;
  Value no = arith::ConstantOp::create(b, b.getI32IntegerAttr(0));
  SmallVector<Lanes> parts;
  for (int64_t first = 0; first < codes.size(); first += lanes) {
    Lanes own = codes.slice(first, lanes).to(b.getI16Type());
    Lanes body = own << (bits + 1 - static_cast<int>(format.width));
    Lanes run = callLookup(b, "llvm.arm.mve.vcls", {body});
    Lanes significand = exclusiveOr(b, body << run, INT16_MIN / 2);
    Lanes distance = run - (bits - static_cast<int>(format.width));
    Lanes large = callLookup(b, "llvm.arm.mve.vshl.vector",
                             {significand, distance, no, no, no});
    parts.push_back(own.unless(exclusiveOr(b, body, own) < 0, large));
  }
  parts.resize(llvm::PowerOf2Ceil(parts.size()), parts.back());
  return concatenate(b, parts).slice(0, codes.size());
}

std::optional<Lanes> codegen::decodeByLookup(ImplicitLocOpBuilder &b,
                                             const VectorIsa &isa, Lanes codes,
                                             PositFormat format,
                                             Type elementType) {
  auto type = dyn_cast<VectorType>(codes.getType());
  if (isa.countsLeadingZeros && elementType.isInteger() && format.es == 0 &&
      format.width <= CHAR_BIT && type && type.getRank() == 1 &&
      codes.size() > 1)
    return countByRegime(b, codes, format).to(elementType);
  if (isa.isScalar() || isa.hasGather || (isa.countsLeadingZeros && !type))
    return !type || (type.getRank() == 1 && !type.isScalable())
               ? loadByRegisters(b, isa, codes, format, elementType)
               : std::nullopt;
  if (isa.byteLookup.empty() || !type || type.getRank() != 1 ||
      type.isScalable() || codes.size() == 1 ||
      codes.size() > isa.registerBytes)
    return std::nullopt;
  return lookUpRegister(b, isa, codes, format, elementType);
}

//===- PositDialect.cpp - The posit dialect and its types -----------------===//

#include "dialect/Posit/IR/PositDialect.h"
#include "dialect/Posit/IR/PositOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace pq;
using namespace pq::posit;

#include "dialect/Posit/IR/PositDialect.cpp.inc"

#include "dialect/Posit/IR/PositEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "dialect/Posit/IR/PositAttrs.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "dialect/Posit/IR/PositTypes.cpp.inc"

void PositDialect::initialize() {
  addTypes<PositType, QuireType>();
  addAttributes<CodesAttr>();
  addOperations<
#define GET_OP_LIST
#include "dialect/Posit/IR/PositOps.cpp.inc"
      >();
}

Operation *PositDialect::materializeConstant(OpBuilder &builder,
                                             Attribute value, Type type,
                                             Location loc) {
  if (auto codes = dyn_cast<CodesAttr>(value))
    return ConstantOp::create(builder, loc, type, codes.getValue());
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

static ParseResult parseWidthAndEs(AsmParser &parser, PositFormat &format) {
  return failure(parser.parseInteger(format.width) || parser.parseComma() ||
                 parser.parseInteger(format.es));
}

Type PositDialect::parseType(DialectAsmParser &parser) const {
  SMLoc start = parser.getCurrentLocation();
  PositFormat format;
  if (succeeded(parser.parseOptionalKeyword("quire"))) {
    if (parser.parseLess() || parseWidthAndEs(parser, format) ||
        parser.parseGreater())
      return {};
    return parser.getChecked<QuireType>(start, getContext(), format.width,
                                        format.es);
  }
  if (parseWidthAndEs(parser, format))
    return {};
  if (succeeded(parser.parseOptionalComma())) {
    if (parser.parseKeyword("truncate"))
      return {};
    format.rounding = Rounding::Truncate;
  }
  return parser.getChecked<PositType>(start, getContext(), format.width,
                                      format.es, format.rounding);
}

void PositDialect::printType(Type type, DialectAsmPrinter &printer) const {
  if (auto quire = dyn_cast<QuireType>(type)) {
    printer << "quire<" << quire.getWidth() << ", " << quire.getEs() << ">";
    return;
  }
  PositFormat format = cast<PositType>(type).getFormat();
  printer << format.width << ", " << format.es;
  if (format.rounding == Rounding::Truncate)
    printer << ", truncate";
}

LogicalResult PositType::verify(function_ref<InFlightDiagnostic()> emitError,
                                unsigned width, unsigned es,
                                Rounding rounding) {
  return verifyFormat(emitError, {width, es, rounding});
}

LogicalResult QuireType::verify(function_ref<InFlightDiagnostic()> emitError,
                                unsigned width, unsigned es) {
  return verifyFormat(emitError, {width, es});
}

IntegerType PositType::getStorageType() const {
  return IntegerType::get(getContext(), getFormat().storageWidth());
}

llvm::TypeSize PositType::getTypeSizeInBits(const DataLayout &,
                                            DataLayoutEntryListRef) const {
  return llvm::TypeSize::getFixed(getWidth());
}

uint64_t PositType::getABIAlignment(const DataLayout &,
                                    DataLayoutEntryListRef) const {
  return getFormat().storageWidth() / 8;
}

PositType posit::getPositElementType(Type type) {
  return dyn_cast<PositType>(getElementTypeOrSelf(type));
}

Type posit::getConditionType(Type type) {
  Type bit = IntegerType::get(type.getContext(), 1);
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(bit) : bit;
}

PositFormat posit::getFormatWithRounding(Type type,
                                         std::optional<RoundingMode> rounding) {
  PositFormat format = getPositElementType(type).getFormat();
  if (rounding)
    format.rounding = *rounding == RoundingMode::Truncate ? Rounding::Truncate
                                                          : Rounding::Nearest;
  return format;
}

LogicalResult posit::verifyFormat(function_ref<InFlightDiagnostic()> emitError,
                                  PositFormat format) {
  if (const char *reason = format.whyInvalid())
    return emitError() << "posit<" << format.width << "," << format.es
                       << "> is not a valid format: " << reason;
  return success();
}

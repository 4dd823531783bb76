//===- PositDialect.cpp - The posit dialect and its types -----------------===//

#include "dialect/Posit/IR/PositDialect.h"
#include "dialect/Posit/IR/PositOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace pq;
using namespace pq::posit;

#include "dialect/Posit/IR/PositDialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "dialect/Posit/IR/PositTypes.cpp.inc"

void PositDialect::initialize() {
  addTypes<PositType>();
  addOperations<
#define GET_OP_LIST
#include "dialect/Posit/IR/PositOps.cpp.inc"
      >();
}

Type PositDialect::parseType(DialectAsmParser &parser) const {
  SMLoc start = parser.getCurrentLocation();
  PositFormat format;
  if (parser.parseInteger(format.width) || parser.parseComma() ||
      parser.parseInteger(format.es))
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
  PositFormat format = cast<PositType>(type).getFormat();
  printer << format.width << ", " << format.es;
  if (format.rounding == Rounding::Truncate)
    printer << ", truncate";
}

LogicalResult PositType::verify(function_ref<InFlightDiagnostic()> emitError,
                                unsigned width, unsigned es,
                                Rounding rounding) {
  if (const char *reason = PositFormat{width, es, rounding}.whyInvalid())
    return emitError() << "posit<" << width << "," << es
                       << "> is not a valid format: " << reason;
  return success();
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

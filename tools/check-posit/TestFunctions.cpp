//===- TestFunctions.cpp - Writes an operation as a function of IR --------===//

#include "tools/check-posit/TestFunctions.h"

using namespace llvm;
using namespace pq;
using namespace pq::check;

using Kind = Operation::Kind;

namespace {
class FunctionWriter {
public:
  FunctionWriter(const Operation &operation, unsigned lanes, raw_ostream &os)
      : operation(operation), lanes(lanes), os(os) {}

  void write();

private:
  std::string shaped(const std::string &element) const {
    return lanes == 1 ? element : formatv("vector<{0}x{1}>", lanes, element);
  }
  std::string getBitsType(unsigned width) const {
    return shaped("i" + std::to_string(width));
  }
  std::string getType(const NumberType &type) const;

  template <typename... Arguments>
  std::string emit(const char *pattern, const Arguments &...arguments) {
    std::string name = "%" + std::to_string(valueCount++);
    os << name << " = " << formatv(false, pattern, arguments...) << '\n';
    return name;
  }
  std::string emitCast(StringRef op, const std::string &value,
                       const std::string &from, const std::string &to) {
    return from == to ? value
                      : emit("{0} {1} : {2} to {3}", op, value, from, to);
  }

  std::string load(size_t index);
  std::string convert(const std::string &value);
  std::string sumProducts(ArrayRef<std::string> operands);
  std::string compute(ArrayRef<std::string> operands);
  void store(std::string value);

  const Operation &operation;
  unsigned lanes;
  raw_ostream &os;
  unsigned valueCount = 0;
};
} // namespace

static bool isPosit(const NumberType &type) {
  return type.kind == NumberType::Kind::Posit;
}

static StringRef getBitcast(const NumberType &type) {
  return isPosit(type) ? "posit.bitcast" : "arith.bitcast";
}

std::string FunctionWriter::getType(const NumberType &type) const {
  if (isPosit(type))
    return shaped("!" + getName(type.format));
  return type.kind == NumberType::Kind::Float ? shaped(type.getSuffix())
                                              : getBitsType(type.width);
}

std::string FunctionWriter::load(size_t index) {
  const NumberType &type = operation.operand;
  const std::string stored = getBitsType(8 * type.getStorageBytes());
  const std::string bits = getBitsType(type.width);
  std::string value = emit(
      "llvm.getelementptr %operands[{0}] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr",
      index);
  value = emit("llvm.load {0} : !llvm.ptr -> !llvm.ptr", value);
  value =
      emit("llvm.load {0} {{alignment = 1} : !llvm.ptr -> {1}", value, stored);
  value = emitCast("arith.trunci", value, stored, bits);
  return emitCast(getBitcast(type), value, bits, getType(type));
}

void FunctionWriter::store(std::string value) {
  const NumberType &type = operation.result;
  const std::string stored = getBitsType(8 * type.getStorageBytes());
  const std::string bits = getBitsType(type.width);
  value = emitCast(getBitcast(type), value, getType(type), bits);
  value = emitCast("arith.extui", value, bits, stored);
  os << formatv("llvm.store {0}, %results {{alignment = 1} : {1}, !llvm.ptr\n",
                value, stored);
}

std::string FunctionWriter::convert(const std::string &value) {
  const bool decodes = !isPosit(operation.result);
  const NumberType &other = decodes ? operation.result : operation.operand;
  std::string op = decodes ? "to_" : "from_";
  const StringRef flag = operation.kind == Kind::Flush ? "flush" : "";
  if (isPosit(other))
    op = "convert";
  else if (operation.kind == Kind::Fixed)
    op += "fixed";
  else if (other.kind == NumberType::Kind::Float)
    op += "float";
  else
    op += other.kind == NumberType::Kind::Signed ? "signed" : "unsigned";
  return emit("posit.{0} {1} {2} : {3} to {4}", op, value, flag,
              getType(operation.operand), getType(operation.result));
}

std::string FunctionWriter::sumProducts(ArrayRef<std::string> operands) {
  const std::string type = getType(operation.operand);
  const std::string quire = formatv(
      "!posit.quire<{0}, {1}>", operation.format.width, operation.format.es);
  std::string sum = emit("posit.quire_clear : {0}", quire);
  for (size_t i = 0; i < operands.size(); i += 2)
    sum = emit("posit.quire_mul_add {0}, {1}, {2} : {3}, {4}", sum, operands[i],
               operands[i + 1], quire, type);
  return emit("posit.quire_round {0} : {1} to {2}", sum, quire, type);
}

std::string FunctionWriter::compute(ArrayRef<std::string> operands) {
  const std::string type = getType(operation.operand);
  const std::string list = join(operands, ", ");
  switch (operation.kind) {
  case Kind::Arithmetic:
    return emit("posit.{0} {1} : {2}", operation.name, list, type);
  case Kind::Predicate:
    return emit("posit.compare {0}, {1} : {2}", operation.name, list, type);
  case Kind::Dot:
    return sumProducts(operands);
  case Kind::Quarters:
    return emit("posit.from_signed {0} {{{1} = {2}} : {3} to {4}",
                emitCast("arith.extsi", operands[0], type, getBitsType(32)),
                quartersAttrName, StringRef(operation.name).ends_with("flush"),
                getBitsType(32), getType(operation.result));
  default:
    return convert(operands[0]);
  }
}

void FunctionWriter::write() {
  os << "func.func @" << getFunctionName(operation, lanes)
     << "(%operands: !llvm.ptr, %results: !llvm.ptr) {\n";
  SmallVector<std::string> operands;
  for (size_t index = 0; index < operation.arity; ++index)
    operands.push_back(load(index));
  store(compute(operands));
  os << "return\n}\n";
}

std::string check::getFunctionName(const Operation &operation, unsigned lanes) {
  return formatv("check_{0}_x{1}", operation.name, lanes);
}

std::string check::writeFunction(const Operation &operation, unsigned lanes) {
  std::string text;
  raw_string_ostream os(text);
  FunctionWriter(operation, lanes, os).write();
  return text;
}

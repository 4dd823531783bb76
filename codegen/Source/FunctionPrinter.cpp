//===- FunctionPrinter.cpp - One function, in C ---------------------------===//

#include "codegen/Source/FunctionPrinter.h"
#include "codegen/IR/ProgramOps.h"
#include "codegen/Source/Statements.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using llvm::formatv;

/// A longer expression gets a variable.
static constexpr size_t maxInlinedLength = 56;

static bool isPointer(Value value) {
  return isa<LLVM::LLVMPointerType>(value.getType());
}

static int64_t countLanes(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() : 1;
}

static int64_t getBytes(Type type) {
  if (auto array = dyn_cast<LLVM::LLVMArrayType>(type))
    return static_cast<int64_t>(array.getNumElements()) *
           getBytes(array.getElementType());
  return static_cast<int64_t>(llvm::PowerOf2Ceil(
      llvm::divideCeil(type.getIntOrFloatBitWidth(), CHAR_BIT)));
}

namespace {
/// An expression for each lane.
using Spellings = SmallVector<Expression, 1>;

/// A pointer is formed only where it is used. On the way there it may lie
/// outside its object, which C forbids.
struct Address {
  Expression base;
  /// A uint32_t, to be read as signed, or empty.
  Expression offset = {};
  /// What is added to that.
  int64_t constant = 0;
  bool isInWeights = false;

  Expression spell(int64_t further = 0) const {
    const int64_t bytes = constant + further;
    const std::string last =
        bytes == 0
            ? ""
            : formatv(" {0} {1}", bytes < 0 ? '-' : '+', std::abs(bytes)).str();
    if (offset.text.empty())
      return last.empty() ? base : Expression{base.asOperand() + last, true};
    return {
        formatv("{0} + (int32_t)({1}{2})", base.asOperand(), offset.text, last),
        /*isCompound=*/true};
  }
};

class FunctionPrinter {
public:
  FunctionPrinter(FunctionOpInterface function, SourceFile &file)
      : function(function), file(file), writer(file.prelude) {}

  llvm::Expected<std::string> print();

private:
  std::string printHead(SmallVectorImpl<std::string> &names);
  void findInlined(Block &block);
  void printBlock(Block &block);
  bool printOp(Operation *op);
  bool printLanes(Operation *op);
  bool printMemory(Operation *op);
  Address advance(LLVM::GEPOp step);
  bool printBranch(Operation *op);
  void printFor(scf::ForOp loop);
  void printIf(scf::IfOp choice);
  void printWhile(scf::WhileOp loop);
  void printCall(CallOpInterface call);
  void printReturn(ValueRange results);
  void jump(Block *target, ValueRange operands);

  StringRef getType(Value value) const;
  Spellings get(Value value) const;
  Spellings getAll(ValueRange values) const;
  void bind(Value value, Spellings lanes);
  void define(Value value, Spellings lanes);
  void declare(ValueRange variables, ValueRange initial = {});
  void assign(ValueRange variables, ValueRange values);

  FunctionOpInterface function;
  SourceFile &file;
  ExpressionWriter writer;
  Statements body;
  DenseMap<Value, Spellings> values;
  DenseMap<Value, Address> addresses;
  DenseMap<Block *, std::string> labels;
  /// What may be computed where it is used.
  DenseSet<Operation *> inlined;
  Operation *unknown = nullptr;
};
} // namespace

StringRef FunctionPrinter::getType(Value value) const {
  if (file.callbacks.contains(value))
    return "observer_fn";
  return isPointer(value) ? "uint8_t *" : getCType(getElementTypeOrSelf(value));
}

Spellings FunctionPrinter::get(Value value) const {
  const auto address = addresses.find(value);
  if (address == addresses.end())
    return values.at(value);
  return {address->second.spell()};
}

Spellings FunctionPrinter::getAll(ValueRange all) const {
  Spellings lanes;
  for (Value value : all)
    llvm::append_range(lanes, get(value));
  return lanes;
}

void FunctionPrinter::bind(Value value, Spellings lanes) {
  if (isPointer(value))
    addresses[value] = {lanes.front()};
  else
    values[value] = std::move(lanes);
}

void FunctionPrinter::define(Value value, Spellings lanes) {
  for (Expression &lane : lanes)
    if (!inlined.contains(value.getDefiningOp()) ||
        lane.text.size() > maxInlinedLength)
      lane = body.declare(getType(value), "v", lane.text);
  bind(value, std::move(lanes));
}

void FunctionPrinter::declare(ValueRange variables, ValueRange initial) {
  for (auto [number, variable] : llvm::enumerate(variables)) {
    Spellings lanes =
        initial.empty()
            ? Spellings(countLanes(variable.getType()), Expression{"0"})
            : get(initial[number]);
    for (Expression &lane : lanes)
      lane = body.declare(getType(variable), "x", lane.text);
    bind(variable, std::move(lanes));
  }
}

/// All at once, since one value may read another's variable.
void FunctionPrinter::assign(ValueRange variables, ValueRange given) {
  Spellings lanes = getAll(given);
  size_t next = 0;
  if (lanes.size() > 1 && isa<BlockArgument>(variables.front()))
    for (Value variable : variables)
      for (int64_t lane = countLanes(variable.getType()); lane > 0;
           --lane, ++next)
        lanes[next] = body.declare(getType(variable), "v", lanes[next].text);
  for (auto [variable, lane] : llvm::zip_equal(getAll(variables), lanes))
    body.add(variable.text + " = " + lane.text + ";");
}

/// An op with one use moves there, unless it reads what may change on the way.
void FunctionPrinter::findInlined(Block &block) {
  DenseMap<Operation *, int64_t> writesAfter;
  int64_t writes = 0;
  for (Operation &op : llvm::reverse(block)) {
    Operation *user = op.hasOneUse() ? *op.user_begin() : nullptr;
    const bool isLoad = isa<LLVM::LoadOp>(op);
    if (!isLoad && (!isMemoryEffectFree(&op) || op.getNumRegions() != 0))
      ++writes;
    writesAfter[&op] = writes;
    // Ops on lanes may repeat an operand, and a loop reads its bound anew.
    if (!user || user->getBlock() != &block || isa<scf::ForOp>(user) ||
        llvm::any_of(user->getResultTypes(), llvm::IsaPred<VectorType>) ||
        countLanes(op.getResult(0).getType()) > 1 ||
        (isLoad && writesAfter.at(user) != writes))
      continue;
    inlined.insert(&op);
    writesAfter[&op] = writesAfter.at(user);
  }
}

void FunctionPrinter::printBlock(Block &block) {
  findInlined(block);
  for (Operation &op : block)
    if (!unknown && !isa<scf::YieldOp, scf::ConditionOp>(op) && !printOp(&op))
      unknown = &op;
}

void FunctionPrinter::printFor(scf::ForOp loop) {
  declare(loop.getRegionIterArgs(), loop.getInitArgs());
  Value counter = loop.getInductionVar();
  const Expression name{body.makeName("i")};
  bind(counter, {name});
  auto asSigned = [&](Value value) {
    const Expression lane = get(value).front();
    // Most loops count from 0 to a constant.
    return matchPattern(loop.getLowerBound(), m_Zero()) &&
                   matchPattern(loop.getUpperBound(), m_Constant())
               ? lane.text
               : ExpressionWriter::toSigned(lane, value.getType()).asOperand();
  };
  body.add(
      formatv("for ({0} {1} = {2}; {3} < {4}; {1} += {5}) {{", getType(counter),
              name.text, get(loop.getLowerBound())[0].text, asSigned(counter),
              asSigned(loop.getUpperBound()), get(loop.getStep())[0].text));
  printBlock(*loop.getBody());
  if (unknown)
    return;
  assign(loop.getRegionIterArgs(), loop.getYieldedValues());
  body.add("}");
  for (auto [result, variable] :
       llvm::zip(loop.getResults(), loop.getRegionIterArgs()))
    bind(result, get(variable));
}

void FunctionPrinter::printIf(scf::IfOp choice) {
  declare(choice.getResults());
  body.add("if (" + get(choice.getCondition())[0].text + ") {");
  for (Region *region : choice.getRegions()) {
    if (region->empty())
      continue;
    if (region == &choice.getElseRegion())
      body.add("} else {");
    printBlock(region->front());
    if (unknown)
      return;
    assign(choice.getResults(), region->front().getTerminator()->getOperands());
  }
  body.add("}");
}

void FunctionPrinter::printWhile(scf::WhileOp loop) {
  declare(loop.getBeforeArguments(), loop.getInits());
  declare(loop.getResults());
  body.add("for (;;) {");
  printBlock(*loop.getBeforeBody());
  if (unknown)
    return;
  scf::ConditionOp test = loop.getConditionOp();
  assign(loop.getResults(), test.getArgs());
  body.add("if (!" + get(test.getCondition())[0].asOperand() + ") break;");
  for (auto [argument, result] :
       llvm::zip(loop.getAfterArguments(), loop.getResults()))
    bind(argument, get(result));
  printBlock(*loop.getAfterBody());
  if (!unknown)
    assign(loop.getBeforeArguments(), loop.getYieldOp().getOperands());
  body.add("}");
}

void FunctionPrinter::printCall(CallOpInterface call) {
  SmallVector<std::string> arguments;
  for (const Expression &lane : getAll(call.getArgOperands()))
    arguments.push_back(lane.text);
  CallInterfaceCallable callee = call.getCallableForCallee();
  if (auto observer = dyn_cast<Value>(callee))
    return body.add(formatv("{0}({1}, (int){2}, {3});",
                            get(observer)[0].asOperand(), arguments[0],
                            arguments[1], arguments[2]));
  std::string result;
  if (call->getNumResults() > 1 || !call->use_empty()) {
    declare(call->getResults());
    const Spellings results = getAll(call->getResults());
    result = results.front().text + " = ";
    for (const Expression &other : llvm::drop_begin(results))
      arguments.push_back("&" + other.text);
  }
  body.add(result +
           file.getName(cast<SymbolRefAttr>(callee).getLeafReference()) + "(" +
           llvm::join(arguments, ", ") + ");");
}

void FunctionPrinter::printReturn(ValueRange results) {
  const Spellings lanes = getAll(results);
  for (size_t number = 1; number < lanes.size(); ++number)
    body.add(formatv("*result{0} = {1};", number, lanes[number].text));
  if (!lanes.empty())
    body.add("return " + lanes.front().text + ";");
  else if (!function.getFunctionBody().hasOneBlock())
    body.add("return;");
}

void FunctionPrinter::jump(Block *target, ValueRange operands) {
  assign(target->getArguments(), operands);
  body.add("goto " + labels.at(target) + ";");
}

bool FunctionPrinter::printBranch(Operation *op) {
  if (auto plain = dyn_cast<LLVM::BrOp>(op)) {
    jump(plain.getDest(), plain.getDestOperands());
    return true;
  }
  auto choice = dyn_cast<LLVM::CondBrOp>(op);
  if (!choice)
    return false;
  body.add("if (" + get(choice.getCondition())[0].text + ") {");
  jump(choice.getTrueDest(), choice.getTrueDestOperands());
  body.add("}");
  jump(choice.getFalseDest(), choice.getFalseDestOperands());
  return true;
}

/// Ops that only make or move lanes.
bool FunctionPrinter::printLanes(Operation *op) {
  if (op->getNumResults() != 1)
    return false;
  Value result = op->getResult(0);
  Type element = getElementTypeOrSelf(result);
  const int64_t count = countLanes(result.getType());
  Spellings all = getAll(op->getOperands());
  Spellings lanes;
  Attribute constant;
  if (isa<LLVM::ZeroOp, LLVM::PoisonOp, ub::PoisonOp>(op)) {
    lanes.assign(count, {isPointer(result) ? "NULL" : "0u"});
  } else if (matchPattern(op, m_Constant(&constant))) {
    auto dense = dyn_cast<DenseElementsAttr>(constant);
    for (int64_t lane : llvm::seq(count))
      lanes.push_back(writer.spellConstant(
          dense ? dense.getValues<Attribute>()[lane] : constant, element));
  } else if (auto shuffle = dyn_cast<vector::ShuffleOp>(op)) {
    for (int64_t lane : shuffle.getMask())
      lanes.push_back(all[std::max<int64_t>(lane, 0)]);
  } else if (auto extract = dyn_cast<vector::ExtractOp>(op)) {
    lanes = {all[extract.getStaticPosition().front()]};
  } else if (isa<vector::BroadcastOp>(op)) {
    lanes.assign(count, body.declare(getType(result), "v", all.front().text));
  } else if (isa<vector::FromElementsOp>(op)) {
    lanes = all;
  } else {
    return false;
  }
  bind(result, std::move(lanes));
  return true;
}

/// Whether it is only ever loaded and stored whole.
static bool isVariable(Value pointer) {
  auto slot = pointer.getDefiningOp<LLVM::AllocaOp>();
  return slot && !isa<LLVM::LLVMPointerType>(slot.getElemType());
}

Address FunctionPrinter::advance(LLVM::GEPOp step) {
  Address address = addresses.at(step.getBase());
  Type element = step.getElemType();
  const bool isOfPointers = isa<LLVM::LLVMPointerType>(element);
  Value index = dyn_cast<Value>(step.getIndices()[0]);
  std::string term;
  if (!index) {
    const int64_t count = step.getRawConstantIndices().front();
    if (!isOfPointers) {
      address.constant += count * getBytes(element);
      return address;
    }
    term = std::to_string(count);
  } else {
    term = (index.getType().isInteger(32) ? "" : "(uint32_t)") +
           get(index).front().asOperand();
  }
  if (isOfPointers || getBytes(element) != 1)
    term += isOfPointers ? " * (uint32_t)sizeof(void *)"
                         : formatv(" * {0}u", getBytes(element)).str();
  if (!address.offset.text.empty())
    term = address.offset.text + " + " + term;
  address.offset = inlined.contains(step) && term.size() <= maxInlinedLength
                       ? Expression{term}
                       : body.declare("uint32_t", "at", term);
  return address;
}

bool FunctionPrinter::printMemory(Operation *op) {
  auto locateLane = [&](Value pointer, Type element, int64_t lane) {
    return addresses.at(pointer)
        .spell(lane == 0 ? 0 : lane * getBytes(element))
        .text;
  };
  return TypeSwitch<Operation *, bool>(op)
      .Case([&](LLVM::AllocaOp slot) {
        // A variable is declared where it is first given a value.
        if (isVariable(slot))
          return true;
        APInt count;
        matchPattern(slot.getArraySize(), m_ConstantInt(&count));
        const std::string name = body.makeName("words");
        body.add(
            formatv("union {{ void *pointers[{0}]; uint64_t integer; } {1};",
                    std::max<uint64_t>(count.getZExtValue(), 1), name));
        addresses[slot] = {{"(uint8_t *)&" + name}};
        return true;
      })
      .Case([&](LLVM::AddressOfOp global) {
        const std::string name = file.getName(global.getGlobalName());
        addresses[global] = {
            {file.callbacks.contains(global) ? name : "(uint8_t *)&" + name}};
        return true;
      })
      .Case([&](LLVM::GEPOp step) {
        addresses[step] = advance(step);
        return true;
      })
      .Case([&](LLVM::LoadOp load) {
        Type element = getElementTypeOrSelf(load.getType());
        Spellings lanes = values.lookup(load.getAddr());
        for (int64_t lane = std::ssize(lanes);
             lane < countLanes(load.getType()); ++lane)
          lanes.push_back(
              writer.load(element, locateLane(load.getAddr(), element, lane),
                          addresses.at(load.getAddr()).isInWeights));
        define(load, lanes);
        return true;
      })
      .Case([&](LLVM::StoreOp store) {
        Type element = getElementTypeOrSelf(store.getValue());
        Value place = store.getAddr();
        if (isVariable(place) && !values.contains(place)) {
          for (const Expression &value : get(store.getValue()))
            values[place].push_back(
                body.declare(getCType(element), "x", value.text));
          return true;
        }
        for (auto [lane, value] : llvm::enumerate(get(store.getValue())))
          body.add(
              (isVariable(place)
                   ? values.at(place)[lane].text + " = " + value.text
                   : writer.store(element, locateLane(place, element, lane),
                                  value)) +
              ";");
        return true;
      })
      .Default([](Operation *) { return false; });
}

bool FunctionPrinter::printOp(Operation *op) {
  const bool isControl =
      TypeSwitch<Operation *, bool>(op)
          .Case([&](scf::ForOp loop) { return printFor(loop), true; })
          .Case([&](scf::IfOp choice) { return printIf(choice), true; })
          .Case([&](scf::WhileOp loop) { return printWhile(loop), true; })
          .Case([&](CallOpInterface call) { return printCall(call), true; })
          .Case<func::ReturnOp, LLVM::ReturnOp>(
              [&](auto) { return printReturn(op->getOperands()), true; })
          .Default([&](Operation *) { return printBranch(op); });
  if (isControl || printMemory(op) || printLanes(op))
    return true;
  if (op->getNumResults() != 1)
    return false;
  Spellings lanes;
  for (int64_t lane : llvm::seq(countLanes(op->getResult(0).getType()))) {
    Spellings operands;
    for (Value operand : op->getOperands())
      operands.push_back(get(operand)[lane % countLanes(operand.getType())]);
    std::optional<Expression> spelled = writer.spell(op, operands);
    if (!spelled)
      return false;
    lanes.push_back(*spelled);
  }
  define(op->getResult(0), lanes);
  return true;
}

std::string FunctionPrinter::printHead(SmallVectorImpl<std::string> &names) {
  const bool isObserver = isa<LLVM::LLVMFuncOp>(function);
  SmallVector<std::string> parameters;
  for (BlockArgument argument : function.getArguments()) {
    auto has = [&](StringRef attribute) {
      return function.getArgAttr(argument.getArgNumber(), attribute) != nullptr;
    };
    std::string type = (has(program::constantAttrName) ? "const " : "") +
                       getType(argument).str();
    if (isObserver)
      type = isPointer(argument) ? "void *" : "int";
    if (has(LLVM::LLVMDialect::getNoAliasAttrName()))
      type += "restrict";
    Spellings lanes;
    for (int64_t lane = countLanes(argument.getType()); lane > 0; --lane) {
      names.push_back(body.makeName(isPointer(argument) ? "p" : "a"));
      parameters.push_back(type + (type.ends_with("*") ? "" : " ") +
                           names.back());
      lanes.push_back({names.back()});
    }
    bind(argument, lanes);
    if (has(program::constantAttrName))
      addresses[argument].isInWeights = true;
  }
  SmallVector<StringRef> results;
  for (Type type : function.getResultTypes())
    results.append(countLanes(type), getCType(getElementTypeOrSelf(type)));
  for (size_t number = 1; number < results.size(); ++number)
    parameters.push_back(formatv("{0} *result{1}", results[number], number));
  return formatv("static {0} {1}({2})", results.empty() ? "void" : results[0],
                 file.getName(function.getName()),
                 parameters.empty() ? "void" : llvm::join(parameters, ", "));
}

llvm::Expected<std::string> FunctionPrinter::print() {
  SmallVector<std::string> parameters;
  const std::string head = printHead(parameters);
  for (Block &block : llvm::drop_begin(function.getFunctionBody())) {
    labels[&block] = body.makeName("block");
    declare(block.getArguments());
  }
  for (Block &block : function.getFunctionBody()) {
    if (!block.isEntryBlock())
      body.add(labels.at(&block) + ":;");
    printBlock(block);
  }
  if (unknown)
    return llvm::createStringError("there is no C for the op " +
                                   unknown->getName().getStringRef());
  return head + " {\n" + body.print(parameters) + "}\n";
}

llvm::Expected<std::string> codegen::printFunction(FunctionOpInterface function,
                                                   SourceFile &file) {
  return FunctionPrinter(function, file).print();
}

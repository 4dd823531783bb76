//===- PrintSource.cpp - Lowered kernels as portable C --------------------===//

#include "codegen/Source/PrintSource.h"
#include "codegen/Program/Extras.h"
#include "codegen/Source/FunctionPrinter.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

std::string SourceFile::getName(StringRef symbol) const {
  std::string name = symbol.str();
  std::ranges::replace_if(name, std::not_fn(llvm::isAlnum), '_');
  auto function = dyn_cast<FunctionOpInterface>(
      SymbolTable::lookupSymbolIn(module, symbol));
  return function && function.isPublic() && !isa<LLVM::LLVMFuncOp>(function)
             ? name + untypedSuffix.str()
             : name;
}

/// Follows each pointer that is called back to where it comes from.
static DenseSet<Value> findCallbacks(ModuleOp module) {
  SetVector<Value> found;
  module.walk([&](LLVM::CallOp call) {
    if (auto callee = dyn_cast<Value>(call.getCallableForCallee()))
      found.insert(callee);
  });
  for (size_t next = 0; next < found.size(); ++next) {
    if (auto choice = found[next].getDefiningOp<LLVM::SelectOp>())
      found.insert_range(choice.getOperands().drop_front());
    auto parameter = dyn_cast<BlockArgument>(found[next]);
    if (!parameter)
      continue;
    const auto uses =
        SymbolTable::getSymbolUses(parameter.getOwner()->getParentOp(), module);
    for (const SymbolTable::SymbolUse &use : *uses)
      found.insert(use.getUser()->getOperand(parameter.getArgNumber()));
  }
  return {found.begin(), found.end()};
}

/// Adds `symbol` after all that it names.
static void addInOrder(Operation *symbol, const SymbolTable &symbols,
                       SetVector<Operation *> &order) {
  if (order.contains(symbol))
    return;
  const auto uses = SymbolTable::getSymbolUses(symbol);
  for (const SymbolTable::SymbolUse &use : *uses)
    addInOrder(symbols.lookup(use.getSymbolRef().getLeafReference()), symbols,
               order);
  order.insert(symbol);
}

static std::string printTable(LLVM::GlobalOp table, const SourceFile &file) {
  constexpr int64_t entriesInLine = 10;
  const auto entries = cast<DenseIntElementsAttr>(*table.getValue());
  // C has no empty arrays.
  std::string text = llvm::formatv(
      "static const uint{0}_t {1}[{2}] = {{",
      entries.getElementType().getIntOrFloatBitWidth(),
      file.getName(table.getName()), std::max<int64_t>(entries.size(), 1));
  for (auto [number, entry] : llvm::enumerate(entries))
    text +=
        llvm::formatv("{0}{1}u,", number % entriesInLine == 0 ? "\n    " : " ",
                      entry.getZExtValue());
  return text + (entries.empty() ? "0};\n" : "\n};\n");
}

llvm::Expected<std::string> codegen::printSource(ModuleOp module) {
  SourceFile file{.module = module, .callbacks = findCallbacks(module)};
  const SymbolTable symbols(module);
  SetVector<Operation *> order;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic())
      addInOrder(function, symbols, order);
  std::string text;
  for (Operation *symbol : order) {
    if (auto table = dyn_cast<LLVM::GlobalOp>(symbol)) {
      if (table.getValue() && table.getName() != expectedChecksumName)
        text += "\n" + printTable(table, file);
      continue;
    }
    llvm::Expected<std::string> function =
        printFunction(cast<FunctionOpInterface>(symbol), file);
    if (!function)
      return function;
    text += "\n" + *function;
  }
  return file.prelude.print() + text;
}

//===- Definitions.cpp - The symbols of an object in any format -----------===//

#include "codegen/Object/Definitions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/Wasm.h"

#include <set>

using namespace llvm;
using namespace llvm::object;
using namespace pq::codegen;

StringRef pq::codegen::getNameInC(const SymbolRef &symbol) {
  StringRef name = cantFail(symbol.getName());
  if (symbol.getObject()->isMachO())
    name.consume_front("_");
  return name;
}

bool pq::codegen::isLinkersOwn(StringRef name) {
  return is_contained(
      {"__stack_pointer", "__indirect_function_table", "_fltused"}, name);
}

static std::vector<Definition> listInWasm(const WasmObjectFile &file) {
  std::vector<Definition> definitions;
  for (const SymbolRef &symbol : file.symbols()) {
    const WasmSymbol &own = file.getWasmSymbol(symbol);
    if (!own.isDefined() || !(own.isTypeFunction() || own.isTypeData()))
      continue;
    const wasm::WasmSymbolInfo &info = own.Info;
    const ArrayRef<uint8_t> bytes =
        own.isTypeFunction()
            ? file.functions()[info.ElementIndex -
                               file.getNumImportedFunctions()]
                  .Body
            : file.dataSegments()[info.DataRef.Segment].Data.Content.slice(
                  info.DataRef.Offset, info.DataRef.Size);
    definitions.push_back({info.Name, toStringRef(bytes), own.isTypeFunction(),
                           own.isBindingGlobal()});
  }
  return definitions;
}

std::vector<Definition> pq::codegen::listDefinitions(const ObjectFile &file) {
  if (const auto *wasm = dyn_cast<WasmObjectFile>(&file))
    return listInWasm(*wasm);
  std::vector<Definition> definitions;
  std::set<const char *> starts;
  for (const SymbolRef &symbol : file.symbols()) {
    const section_iterator home = cantFail(symbol.getSection());
    const uint32_t flags = cantFail(symbol.getFlags());
    if (home == file.section_end() || home->isBSS() ||
        (flags & SymbolRef::SF_FormatSpecific))
      continue;
    const StringRef bytes =
        cantFail(home->getContents())
            .substr(cantFail(symbol.getAddress()) - home->getAddress());
    definitions.push_back({getNameInC(symbol), bytes, home->isText(),
                           (flags & SymbolRef::SF_Global) != 0});
    starts.insert(bytes.data());
  }
  for (Definition &definition : definitions)
    if (const auto next = starts.upper_bound(definition.bytes.data());
        next != starts.end())
      definition.bytes =
          definition.bytes.take_front(*next - definition.bytes.data());
  return definitions;
}

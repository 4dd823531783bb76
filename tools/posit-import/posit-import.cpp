//===- posit-import.cpp - Prints the IR of an ONNX model ------------------===//

#include "importer/Importer.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace pq::importer;

namespace {

struct Arguments {
  cl::OptionCategory category{"Import options"};
  cl::opt<std::string> model{cl::Positional, cl::desc("MODEL.onnx"),
                             cl::cat(category)};
  cl::opt<bool> operators{"operators",
                          cl::desc("Print the table of operators, in Markdown"),
                          cl::cat(category)};
  cl::list<std::string> dims{
      "dim", cl::value_desc("NAME=N"),
      cl::desc("Pin an open size, or bound it with MIN..MAX"),
      cl::cat(category)};
  cl::opt<int64_t> context{
      "context", cl::desc("Import one step of a decoder of so many tokens"),
      cl::cat(category)};
  cl::list<std::string> shapes{"shape", cl::value_desc("INPUT=1x3x8"),
                               cl::desc("Pin the shape of an input"),
                               cl::cat(category)};
  cl::list<std::string> constants{"const", cl::value_desc("INPUT=VALUE"),
                                  cl::desc("Make an input a constant"),
                                  cl::cat(category)};
};

} // namespace

static Expected<ImportOptions> readOptions(const Arguments &arguments) {
  ImportOptions options;
  for (StringRef text : arguments.dims) {
    auto [name, size] = text.rsplit('=');
    auto [least, most] = size.split("..");
    if (most.empty()
            ? !to_integer(size, options.dims[name.str()], 10)
            : !to_integer(least, options.ranges[name.str()].first, 10) ||
                  !to_integer(most, options.ranges[name.str()].second, 10))
      return createStringError("--dim " + text + " is not NAME=N");
  }
  options.context = arguments.context;
  for (StringRef text : arguments.shapes) {
    auto [name, sizes] = text.rsplit('=');
    for (StringRef size : split(sizes, 'x'))
      if (!to_integer(size, options.shapes[name.str()].emplace_back(), 10))
        return createStringError("--shape " + text + " is not INPUT=1x3x8");
  }
  for (StringRef text : arguments.constants) {
    auto [name, value] = text.rsplit('=');
    options.constants[name.str()] = value;
  }
  return options;
}

static Error printModel(StringRef path, const ImportOptions &options) {
  Expected<OnnxModel> model = OnnxModel::load(path);
  if (!model)
    return model.takeError();
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  auto module = model->import(context, options);
  if (!module)
    return module.takeError();
  (*module)->print(outs(), mlir::OpPrintingFlags().enableDebugInfo());
  return Error::success();
}

static void printOperators() {
  outs() << "| Operator | From opset | Limits |\n| --- | --- | --- |\n";
  for (const SupportedOp &op : getSupportedOps())
    outs() << "| " << op.domain << (op.domain.empty() ? "" : ".") << op.name
           << " | " << op.firstOpset << " | " << op.limits << " |\n";
}

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  Arguments arguments;
  cl::HideUnrelatedOptions(arguments.category);
  if (!cl::ParseCommandLineOptions(argc, argv, "Prints an ONNX model as IR\n",
                                   &errs()))
    return 2;
  if (arguments.operators) {
    printOperators();
    return 0;
  }
  if (arguments.model.empty()) {
    WithColor::error() << "give a model, or --operators\n";
    return 2;
  }
  Expected<ImportOptions> options = readOptions(arguments);
  if (!options) {
    WithColor::defaultErrorHandler(options.takeError());
    return 2;
  }
  if (Error error = printModel(arguments.model, *options)) {
    WithColor::defaultErrorHandler(std::move(error));
    return 1;
  }
  return 0;
}

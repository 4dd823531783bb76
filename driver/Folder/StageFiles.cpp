//===- StageFiles.cpp - The files of the stages that a user asked for -----===//

#include "driver/Folder/StageFiles.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

StageFiles::~StageFiles() { consumeError(close()); }

Error StageFiles::open(const std::set<Stage> &stages, const Path &folder,
                       StringRef name) {
  for (const StageInfo &info : allStages) {
    if (!stages.contains(info.stage))
      continue;
    const Path path = folder / (name + info.suffix).str();
    std::error_code code;
    auto stream = std::make_unique<raw_fd_ostream>(path.string(), code);
    if (code)
      return makeFileError("write", path, code);
    files[info.stage] = {path, std::move(stream)};
  }
  return Error::success();
}

raw_ostream *StageFiles::getStream(Stage stage) {
  const auto file = files.find(stage);
  return file == files.end() ? nullptr : file->second.stream.get();
}

void StageFiles::print(Stage stage, mlir::ModuleOp module) {
  if (raw_ostream *stream = getStream(stage))
    module.print(*stream, mlir::OpPrintingFlags().enableDebugInfo());
}

codegen::StageOutputs StageFiles::getCodegenOutputs() {
  return {.vector = getStream(Stage::Vector),
          .lowered = getStream(Stage::Lowered),
          .llvmIr = getStream(Stage::Llvm),
          .assembly = getStream(Stage::Assembly)};
}

Error StageFiles::close() {
  Error first = Error::success();
  for (File &file : make_second_range(files)) {
    Error error = closeFile(*file.stream, file.path);
    if (first)
      consumeError(std::move(error));
    else
      first = std::move(error);
  }
  files.clear();
  return first;
}

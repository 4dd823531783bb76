//===- StageFiles.h - The files of the stages that a user asked for -------===//

#ifndef PQ_DRIVER_FOLDER_STAGEFILES_H
#define PQ_DRIVER_FOLDER_STAGEFILES_H

#include "codegen/Object/Compile.h"
#include "driver/Folder/Files.h"
#include "driver/Options/Stage.h"

#include <map>
#include <set>

namespace pq::driver {

class StageFiles {
public:
  StageFiles() = default;
  StageFiles(const StageFiles &) = delete;
  StageFiles &operator=(const StageFiles &) = delete;
  ~StageFiles();

  llvm::Error open(const std::set<Stage> &stages, const Path &folder,
                   llvm::StringRef name);

  /// Prints the module with its locations, if the stage is wanted.
  void print(Stage stage, mlir::ModuleOp module);

  codegen::StageOutputs getCodegenOutputs();

  /// Reports the first write that failed.
  llvm::Error close();

private:
  struct File {
    Path path;
    std::unique_ptr<llvm::raw_fd_ostream> stream;
  };

  llvm::raw_ostream *getStream(Stage stage);

  std::map<Stage, File> files;
};

} // namespace pq::driver

#endif // PQ_DRIVER_FOLDER_STAGEFILES_H

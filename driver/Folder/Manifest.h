//===- Manifest.h - What an output folder says about itself ---------------===//

#ifndef PQ_DRIVER_FOLDER_MANIFEST_H
#define PQ_DRIVER_FOLDER_MANIFEST_H

#include "codegen/Program/Extras.h"
#include "data/DataOptions.h"
#include "data/Profile.h"
#include "dialect/NN/IR/TensorSpec.h"
#include "driver/Folder/Files.h"
#include "driver/Folder/ModelLocation.h"
#include "report/Report.h"

#include <nlohmann/json_fwd.hpp>

#include <map>

namespace pq::driver {

inline constexpr const char *planFileName = "plan.json";

/// Checksums by file name.
using FileList = std::map<std::string, std::string>;

struct KernelRecord {
  /// The tensor that it stores, and the ONNX nodes that it computes.
  std::string name;
  std::vector<std::string> nodes;
  /// Its symbol in the library, which equal kernels share.
  std::string function;
  int64_t multiplyAdds = 0;
  int64_t storedBytes = 0;
  /// The most threads that can share its work.
  int64_t threads = 1;
};

nlohmann::ordered_json toJson(const KernelRecord &kernel);

/// Nothing in it can recover or confirm a sample.
struct CalibrationSummary {
  /// As in a report; empty if the build had no such data.
  std::string file;
  int64_t samples = 0;
  eval::Ranges ranges;
};

/// With this a folder runs without its model, and a later build knows which
/// files it may replace.
struct Manifest {
  static constexpr llvm::StringLiteral fileName = "manifest.json";
  static constexpr int formatVersion = 1;

  std::string name;
  /// The machine that the code needs; `host` is spelled out.
  std::string target;
  std::string triple;
  std::string cpu;
  std::string features;
  /// The same with the build's choices, for codegen::Target::lookup.
  std::string targetSpec;
  int threads = 1;
  Signature signature;
  eval::StateNames states;
  /// As in the plan.
  std::map<std::string, std::string> preprocessing = {};
  report::Footprint footprint;
  /// Network::estimateWork, or 0 in a folder from before it was recorded.
  int64_t work = 0;
  /// A checksum of the kernels' results, which a reference must share.
  std::string layers;
  /// Empty in a folder from before they were recorded.
  std::vector<KernelRecord> kernels;
  /// What NAME_invoke_uint8 makes of bytes. Only written, for other programs.
  std::map<std::string, std::vector<codegen::ByteMapping>> byteInputs = {};
  CalibrationSummary calibration = {};
  eval::TableForm table = {};
  ModelLocation model = {};
  /// Every file that a build wrote, but for the manifest.
  FileList files;
  /// Files, such as an edited plan, that the build read from this folder and
  /// wrote again with the edits. The checksums are of the versions that it
  /// read.
  FileList adopted = {};

  bool isDecoder() const { return footprint.stateBytes != 0; }

  static llvm::Expected<Manifest> read(const Path &folder);
  llvm::Error write(const Path &folder) const;

  /// With the manifest itself.
  std::vector<Path> listFiles(const Path &folder) const;

  /// Fails if the file is missing or is not as the build wrote it.
  llvm::Error checkFile(const Path &folder, const std::string &file) const;
};

} // namespace pq::driver

#endif // PQ_DRIVER_FOLDER_MANIFEST_H

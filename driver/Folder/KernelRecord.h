//===- KernelRecord.h - What a folder says about each kernel --------------===//

#ifndef PQ_DRIVER_FOLDER_KERNELRECORD_H
#define PQ_DRIVER_FOLDER_KERNELRECORD_H

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace pq::driver {

struct KernelRecord {
  /// The tensor that it stores, and the ONNX nodes that it computes.
  std::string name;
  std::vector<std::string> nodes;
  /// Its symbol in the library, which equal kernels share.
  std::string function;
  int64_t multiplyAdds = 0;
  int64_t storedBytes = 0;
  /// The most that share its work.
  int64_t threads = 1;
};

nlohmann::ordered_json toJson(const KernelRecord &kernel);

} // namespace pq::driver

#endif // PQ_DRIVER_FOLDER_KERNELRECORD_H

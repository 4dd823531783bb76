//===- BenchFiles.h - The example test bench, inside the tool ---*- C++ -*-===//

#ifndef PQ_EXPORTER_BENCHFILES_H
#define PQ_EXPORTER_BENCHFILES_H

#include <string_view>

namespace pq {

/// The text of a file that CMakeLists.txt embeds.
std::string_view getBenchFile(std::string_view name);

} // namespace pq

#endif // PQ_EXPORTER_BENCHFILES_H

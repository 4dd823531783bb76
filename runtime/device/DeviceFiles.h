//===- DeviceFiles.h - The files of this folder, inside the tool ----------===//

#ifndef PQ_RUNTIME_DEVICE_DEVICEFILES_H
#define PQ_RUNTIME_DEVICE_DEVICEFILES_H

#include <string_view>

namespace pq {

/// The bytes of a source or an object that CMakeLists.txt embeds, such as
/// "board.c" or "rv32-Harness.o". Empty if there is no such file.
std::string_view getDeviceFile(std::string_view name);

} // namespace pq

#endif // PQ_RUNTIME_DEVICE_DEVICEFILES_H

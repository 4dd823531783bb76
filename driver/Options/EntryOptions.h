//===- EntryOptions.h - The optional entry points that a user asks for ----===//

#ifndef PQ_DRIVER_OPTIONS_ENTRYOPTIONS_H
#define PQ_DRIVER_OPTIONS_ENTRYOPTIONS_H

#include "codegen/Program/Extras.h"

#include <map>
#include <string>

namespace pq::driver {

struct EntryOptions {
  /// By an input's name: one mapping, or one for each channel.
  std::map<std::string, std::vector<codegen::ByteMapping>> bytes;
  /// By an input's or an output's name.
  std::map<std::string, codegen::RawCoding> raw;
  bool selftest = false;
};

} // namespace pq::driver

#endif // PQ_DRIVER_OPTIONS_ENTRYOPTIONS_H
